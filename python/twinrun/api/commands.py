"""The commands of twinrun as functions.

Each further keyword is the option of that name: `steps=20` is `--steps 20`. Without `output`, the
session and the runs' files are kept in a temporary folder until Python exits.
"""

from __future__ import annotations

import atexit
import shlex
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from twinrun.api.program import Option, PathLike, TwinrunError, call, flags
from twinrun.api.report import Report

# A list of words, or a string that is split into words. No shell runs it.
Command = str | Sequence[PathLike]


def _words_of(command: Command) -> list[str]:
    words = shlex.split(command) if isinstance(command, str) else [str(word) for word in command]
    if isinstance(command, str) and {"&&", "||", "|", ";", "<", ">"}.intersection(words):
        raise TwinrunError(f"No shell runs this command; write: sh -c {shlex.quote(command)}")
    sets_variable = bool(words) and "=" in words[0].partition("/")[0]
    return ["env", *words] if sets_variable else words


def _report_of(
    name: str,
    arguments: Sequence[PathLike],
    output: PathLike | None,
    cwd: PathLike | None = None,
    env: Mapping[str, str] | None = None,
) -> Report:
    if output is None:
        output = Path(tempfile.mkdtemp(prefix="twinrun-"), "session.h5")
        atexit.register(shutil.rmtree, output.parent, ignore_errors=True)
    answer = call(name, "--json", "-o", Path(output).absolute(), *arguments, cwd=cwd, env=env)
    report = Report(answer)
    text = report.text  # Read now, since a later command may overwrite the session.
    # For `compare`, a run that failed earlier is no error: the report mentions it.
    if name != "compare" and any(run["ending"] == "failed" for run in report["runs"]):
        raise TwinrunError(f"{text}\nThe session is {report.session}.")
    return report


def _target(
    command: Command, command_b: Command | None, options: Mapping[str, Option]
) -> list[str]:
    second = None if command_b is None else shlex.join(_words_of(command_b))
    return [*flags({"command_b": second, **options}), "--", *_words_of(command)]


def run(
    command: Command,
    command_b: Command | None = None,
    *,
    output: PathLike | None = None,
    cwd: PathLike | None = None,
    env: Mapping[str, str] | None = None,
    **options: Option,
) -> Report:
    """Runs the command twice, or each of two once, and compares the runs.

    `env` adds to this process's variables. Raises TwinrunError if a run fails.
    """
    return _report_of("run", _target(command, command_b, options), output, cwd, env)


def fix(
    command: Command,
    command_b: Command | None = None,
    *,
    output: PathLike | None = None,
    cwd: PathLike | None = None,
    env: Mapping[str, str] | None = None,
    **options: Option,
) -> Report:
    """Finds the smallest change that makes the runs identical, which is `report["fix"]`."""
    return _report_of("fix", _target(command, command_b, options), output, cwd, env)


def record(
    command: Command,
    *,
    output: PathLike | None = None,
    cwd: PathLike | None = None,
    env: Mapping[str, str] | None = None,
    **options: Option,
) -> Report:
    """Runs the command once, so that its `session` can be compared later."""
    return _report_of("record", _target(command, None, options), output, cwd, env)


def compare(
    a: PathLike, b: PathLike | None = None, *, output: PathLike | None = None, **options: Option
) -> Report:
    """Compares two logs, checkpoints or recordings, or the two runs in one file."""
    files = [Path(file).absolute() for file in (a, b) if file is not None]
    return _report_of("compare", [*flags(options), *files], output)
