"""Finds and starts the `twinrun` program that was installed with this package."""

from __future__ import annotations

import importlib.util
import os
import signal
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

PathLike = str | os.PathLike[str]
Option = bool | int | float | PathLike | Sequence[str] | None

_KEPT_LINES = 20
_LINE_WIDTH = 100


class TwinrunError(Exception):
    """twinrun has no result, because it refused its input or a run failed."""


@dataclass(frozen=True)
class Answer:
    status: int
    output: str
    last_messages: str

    def error(self) -> TwinrunError:
        return TwinrunError(self.last_messages or f"twinrun ended with status {self.status}.")


def _program() -> Path:
    package = Path(__file__).resolve().parents[1]
    # A wheel has the installation inside the package. The kit's copy of the package lies inside
    # the installation, in lib/twinrun/python.
    prefix = package / "prefix" if (package / "prefix").is_dir() else package.parents[3]
    return prefix / "bin/twinrun"


def _environment() -> dict[str, str]:
    """The experiments use this Python's PyTorch, even if its environment is not active."""
    has_torch = importlib.util.find_spec("torch") is not None
    return ({"TWINRUN_PYTHON": sys.executable} if has_torch else {}) | dict(os.environ)


def flags(options: Mapping[str, Option]) -> list[str]:
    """Turns `steps=5, no_zoom=True, series=["a", "b"]` into the options of the same names."""
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            values = value if isinstance(value, (list, tuple)) else [value]
            words += [f"{flag}={each}" for each in values]
    return words


def _show_progress(line: str) -> None:
    """In a notebook each line replaces the last, or the runs' output would bury the report."""
    if "ipykernel" in sys.modules:
        line = "\r" + line.rstrip()[:_LINE_WIDTH].ljust(_LINE_WIDTH)
    sys.stderr.write(line)


def call(
    *arguments: PathLike,
    cwd: PathLike | None = None,
    env: Mapping[str, str] | None = None,
    is_quiet: bool = False,
) -> Answer:
    """Runs twinrun. Unless `is_quiet`, progress and the runs' output go to `sys.stderr` live."""
    # In a test or a notebook, a command's `python` is meant to be the one that is running.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    messages: deque[str] = deque(maxlen=_KEPT_LINES)
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output,
        subprocess.Popen(
            [_program(), *arguments],
            cwd=cwd,
            env=_environment() | {"PATH": path} | dict(env or {}),
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            for line in process.stderr or ():
                messages.append(line)
                if not is_quiet:
                    _show_progress(line)
        except BaseException:
            # After Ctrl+C or a test's timeout, twinrun ends the runs and saves their steps so far.
            process.terminate()
            process.communicate()
            raise
        status = process.wait()
        output.seek(0)
        return Answer(status, output.read(), "".join(messages).strip())


def main() -> NoReturn:
    """The `twinrun` command of a wheel."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(_program(), ["twinrun", *sys.argv[1:]], _environment())
