"""Assertions for test suites. They fail with the diagnosis, and keep the session when they do."""

from __future__ import annotations

import os
import re
import shutil
import zlib
from collections.abc import Mapping
from pathlib import Path

from twinrun.api.commands import Command, run
from twinrun.api.program import Option, PathLike, TwinrunError
from twinrun.api.report import Report

DEFAULT_FOLDER = "twinrun-sessions"
_LONGEST_NAME = 120


def _session_path(folder: PathLike, what_is_run: object) -> Path:
    """A checksum is appended, so that tests such as `[a/b]` and `[a:b]` get different files."""
    test = os.environ.get("PYTEST_CURRENT_TEST", "session").rsplit(" (", 1)[0]
    name = re.sub(r"[^\w.]+", "-", test.partition("::")[2] or test, flags=re.ASCII).strip("-")
    checksum = zlib.crc32(ascii((test, what_is_run)).encode())
    return Path(folder, f"{name[:_LONGEST_NAME]}-{checksum:08x}.h5").absolute()


def _remove_files_of(session: Path) -> None:
    """Removes the files that the runs wrote, also those of interrupted runs."""
    for folder in session.parent.glob(f"{session.stem}*.files"):
        shutil.rmtree(folder)


def _check(
    commands: tuple[Command, Command | None],
    keep_in: PathLike,
    cwd: PathLike | None,
    env: Mapping[str, str] | None,
    options: Mapping[str, Option],
) -> None:
    __tracebackhide__ = True
    session = _session_path(keep_in, commands)
    session.parent.mkdir(parents=True, exist_ok=True)
    # CI uploads that folder, and training data can be read back from tensors and checkpoints.
    options = {"tensors": "none", **options}
    try:
        report = run(commands[0], commands[1], output=session, cwd=cwd, env=env, **options)
    except TwinrunError as error:
        raise AssertionError(str(error)) from None
    finally:
        if options["tensors"] == "none":
            _remove_files_of(session)
    if not report or report["first_nonfinite"]:
        raise AssertionError(f"{_why_it_fails(report)}\nThe session is {report.session}.")
    reached = report["steps_compared"] + abs(report["step_offset"])
    if isinstance(steps := options.get("steps"), int) and reached < steps:
        raise AssertionError(
            f"The runs ended after {reached} of the {steps} steps that were to be "
            f"checked.\nThe session is {report.session}."
        )
    report.session.unlink()
    _remove_files_of(session)


def _why_it_fails(report: Report) -> str:
    is_all_clear = report.verdict == "identical" or report.within_rounding
    return f"{report.last_message}\n{report}" if is_all_clear and not report else str(report)


def assert_repeats(
    command: Command,
    *,
    keep_in: PathLike = DEFAULT_FOLDER,
    cwd: PathLike | None = None,
    env: Mapping[str, str] | None = None,
    **options: Option,
) -> None:
    """Fails unless two runs are identical in every bit. It takes the options of `run`."""
    __tracebackhide__ = True
    _check((command, None), keep_in, cwd, env, options)


def assert_resumes(
    command: Command,
    command_b: Command | None = None,
    *,
    keep_in: PathLike = DEFAULT_FOLDER,
    cwd: PathLike | None = None,
    env: Mapping[str, str] | None = None,
    **options: Option,
) -> None:
    """Fails unless a run from the first checkpoint goes on as the whole run did, in every bit.

    `command_b` is the command that resumes, if it is another one. It takes the options of `run`.
    """
    __tracebackhide__ = True
    _check((command, command_b), keep_in, cwd, env, {**options, "resume": True})


def assert_equivalent(
    command_a: Command,
    command_b: Command,
    *,
    keep_in: PathLike = DEFAULT_FOLDER,
    cwd: PathLike | None = None,
    env: Mapping[str, str] | None = None,
    **options: Option,
) -> None:
    """Fails if the commands differ by more than rounding. It takes the options of `run`."""
    __tracebackhide__ = True
    _check((command_a, command_b), keep_in, cwd, env, {"allow": "rounding", **options})
