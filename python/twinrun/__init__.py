"""Finds where two PyTorch training runs first differ.

The names below are the Python API, from the folder `api`. `kit` builds the probe. The other folders
run inside a recorded program: they load the C++ probe, and tell it what only Python knows.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from twinrun.api.checks import assert_equivalent, assert_repeats, assert_resumes
    from twinrun.api.commands import compare, fix, record, run
    from twinrun.api.program import TwinrunError
    from twinrun.api.report import Difference, Report
    from twinrun.api.session import Session

__all__ = [
    "Difference",
    "Report",
    "Session",
    "TwinrunError",
    "assert_equivalent",
    "assert_repeats",
    "assert_resumes",
    "compare",
    "fix",
    "record",
    "run",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports the API on first use, so that a recorded program starts without it."""
        if name in __all__:
            for part in ("program", "report", "commands", "checks", "session"):
                if hasattr(module := import_module(f"twinrun.api.{part}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module 'twinrun' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
