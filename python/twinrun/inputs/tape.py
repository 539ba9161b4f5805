"""Writes each input's values to a tape, and in a trial plays back those of an earlier run.

Each process has one file, which core/trials/tapes.cpp reads too. A line of it is either a value,

    KEY  KIND  STEP  GIVEN  VALUE

or a JSON object that describes a key before its first value. A key stands for a source line.
`GIVEN` is a hash of what the value is valid for, such as the names that a listing puts in order.
"""

from __future__ import annotations

import json
import marshal
import os
import sys
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from twinrun.inputs.sources import Source
from twinrun.interpreter.places import Owner, owner_of, users_calls
from twinrun.probe.settings import setting
from twinrun.probe.variation import is_tried_at

Value = TypeVar("Value")
_Values = dict[tuple[str, str, int], deque[str]]

_MARSHAL_VERSION = 2  # Later versions write equal values in several ways.
_MOST_CALLS = 4


def _key_of(source: Source) -> str:
    return f"{zlib.crc32(os.fsencode(f'{source.place}{source.generator}')):08x}"


def _role_of_process() -> str:
    """What tells this process from the run's others, and is the same when the run is repeated."""
    processes = sys.modules.get("multiprocessing.process")
    name = processes.current_process().name if hasattr(processes, "current_process") else ""  # type: ignore[union-attr]
    return f"{os.environ.get('RANK', '')} {name.removeprefix('MainProcess')}"


def _read(path: Path) -> _Values:
    values: _Values = defaultdict(deque)
    with suppress(FileNotFoundError):
        # The last line is empty, or was cut short when its process was killed.
        for line in path.read_text("utf-8", "replace").split("\n")[:-1]:
            if not line.startswith("{"):
                key, kind, _, given, value = line.split("\t")
                values[key, kind, int(given)].append(value)
    return values


class Tape:
    def __init__(self) -> None:
        self.is_on = bool(setting("TAPES"))
        self.step = 0
        self._begin_process()

    def follow_forks(self) -> None:
        os.register_at_fork(after_in_child=self._begin_process)

    def take(
        self,
        source: Source,
        value: Value,
        *,
        given: int = 0,
        shown: Callable[[Value], str] | None = None,
        steady: Callable[[int], Value] | None = None,
    ) -> Value:
        """Returns the value that the program is to use, which is `value` unless a trial pins it.

        `shown` words a value for the report. `steady` gives a value that is the same in every run,
        from the number of earlier calls; `twinrun fix` tries that.
        """
        if steady and is_tried_at("steady", source.place):
            value = steady(self._calls[source])
        elif pinned := self._pinned(source, given):
            value = marshal.loads(bytes.fromhex(pinned.popleft()))
        self.describe(source, shown(value) if shown else "")
        self.write(source, value, given)
        return value

    def is_new(self, source: Source) -> bool:
        return source not in self._calls

    def take_all(self, source: Source, given: int) -> list[Any]:
        """The pinned values, for an input that has to know them ahead. Follow it with `write`."""
        self.describe(source, "")
        return [marshal.loads(bytes.fromhex(each)) for each in self._pinned(source, given)]

    def describe(self, source: Source, shown: str) -> None:
        self._calls[source] += 1
        if self._calls[source] == 1 and self.is_on:
            calls = users_calls(_MOST_CALLS)
            line = source.place.users_line
            is_own = line and owner_of(line.file) is Owner.USER
            lines = line.with_neighbours() if line and is_own else ()
            about = {
                "key": _key_of(source),
                "kind": source.kind,
                "call": source.call,
                "line": str(line or ""),
                "source": str(source.place.source) if source.place.caller else "",
                "generator": source.generator,
                "seed_by": source.seed_by,
                "shown": shown,
                "calls": [[str(caller), called] for caller, called in calls[1:]],
                "text": [[str(near), near.text()] for near in lines],
            }
            self._append(json.dumps(about, ensure_ascii=False))

    def write(self, source: Source, value: Any, given: int) -> None:  # noqa: ANN401
        if self.is_on:
            data = marshal.dumps(value, _MARSHAL_VERSION).hex()
            self._append(f"{_key_of(source)}\t{source.kind}\t{self.step}\t{given}\t{data}")

    def _begin_process(self) -> None:
        self._names: dict[str, str] = {}
        self._calls: Counter[Source] = Counter()
        self._earlier_runs: dict[Path, _Values] = {}

    def _file_name(self) -> str:
        """Processes with one role, such as two scripts in a row, are numbered as they come."""
        role = _role_of_process()
        if role not in self._names:
            for number in count():
                name = f"{zlib.crc32(os.fsencode(role)):08x}-{number}"
                with suppress(OSError):
                    try:
                        Path(setting("TAPES"), name).touch(exist_ok=False)
                    except FileExistsError:
                        continue
                self._names[role] = name
                break
        return self._names[role]

    def _pinned(self, source: Source, given: int) -> deque[str]:
        key = _key_of(source)
        if not (folder := setting(f"PIN_{key}")):
            return deque()
        path = Path(folder, self._file_name())
        if path not in self._earlier_runs:
            self._earlier_runs[path] = _read(path)
        return self._earlier_runs[path][key, source.kind, given]

    def _append(self, line: str) -> None:
        # The file is not kept open: a program may close it, and open its own under that number.
        with suppress(OSError), Path(setting("TAPES"), self._file_name()).open("ab") as file:
            file.write(line.encode(errors="replace") + b"\n")


tape = Tape()
