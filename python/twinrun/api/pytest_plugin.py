"""Gives each test the fixtures `assert_repeats`, `assert_resumes` and `assert_equivalent`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import pytest

from twinrun.api import checks


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("twinrun").addoption(
        "--twinrun-sessions",
        metavar="DIR",
        default=checks.DEFAULT_FOLDER,
        help="where the sessions of failed checks are kept, from the root (default: %(default)s)",
    )


def _keeping_sessions(check: Callable[..., None], config: pytest.Config) -> Callable[..., None]:
    return partial(check, keep_in=config.rootpath / config.getoption("--twinrun-sessions"))


@pytest.fixture
def assert_repeats(pytestconfig: pytest.Config) -> Callable[..., None]:
    """`assert_repeats(command)` fails unless two runs are identical in every bit."""
    return _keeping_sessions(checks.assert_repeats, pytestconfig)


@pytest.fixture
def assert_resumes(pytestconfig: pytest.Config) -> Callable[..., None]:
    """`assert_resumes(command)` fails unless a run from its first checkpoint goes on exactly."""
    return _keeping_sessions(checks.assert_resumes, pytestconfig)


@pytest.fixture
def assert_equivalent(pytestconfig: pytest.Config) -> Callable[..., None]:
    """`assert_equivalent(command_a, command_b)` fails if they differ by more than rounding."""
    return _keeping_sessions(checks.assert_equivalent, pytestconfig)
