"""Follows the clocks, the system's entropy, temporary names and the contents of files."""

from __future__ import annotations

import builtins
import io
import os
import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from twinrun.inputs.sources import Source, caller_of_hook, source_at
from twinrun.inputs.tape import tape
from twinrun.interpreter.imports import after_import
from twinrun.interpreter.places import STARTED, Owner, owner_of
from twinrun.interpreter.wrapping import Function, Undo, replace_builtin, wrap_method
from twinrun.probe.events import Event, Kind, digest, events

Value = TypeVar("Value")

_CLOCKS = ("time", "monotonic", "perf_counter", "process_time")
_STEADY_TIME = 1_700_000_000.125
_LARGEST_FILE = 1 << 16
_SECONDS_OF_AN_HOUR = 3600
_WEIGHT_OF_A_FILE = 1000


def _take(
    source: Source, value: Value, steady: Callable[[int], Value], *, is_shown: bool = True
) -> Value:
    """Also leaves an event, so that `twinrun compare` can list the inputs that differ."""
    is_first = tape.is_new(source)
    value = tape.take(source, value, shown=str if is_shown else None, steady=steady)
    if is_first and not source.place.caller:
        values = [("input", source.kind), ("value", str(value) if is_shown else "not shown")]
        place = source.place
        events.add(Event(Kind.INPUT, place, place, source.call, values, result=digest(str(value))))
    return value


def _steady_bytes(calls: int, size: int) -> bytes:
    import hashlib  # Imported late, so that Python starts faster.

    return hashlib.shake_128(b"%d" % calls).digest(size)


def _follow_clock(name: str) -> Undo:
    original, unit = getattr(time, name), 10**9 if name.endswith("_ns") else 1

    def read_clock() -> object:
        now = original()
        if source := source_at(caller_of_hook(), "clock_value", f"time.{name}"):
            return _take(source, now, lambda calls: type(now)((_STEADY_TIME + calls) * unit))
        return now

    return replace_builtin(time, name, read_clock)


def _follow_calendar(name: str, position_of_time: int, convert: Function) -> Undo:
    """These functions read the clock if they are given no time."""
    original, clock = getattr(time, name), time.time

    def read_calendar(*arguments: object) -> object:
        if len(arguments) == position_of_time and (
            source := source_at(caller_of_hook(), "clock_value", f"time.{name}")
        ):
            arguments += (convert(_take(source, clock(), lambda calls: _STEADY_TIME + calls)),)
        return original(*arguments)

    return replace_builtin(time, name, read_calendar)


def _follow_datetime() -> list[Undo]:
    datetime = sys.modules["datetime"].datetime

    def follow(name: str) -> Undo:
        original = vars(datetime)[name]

        def read_clock(kind: Any, /, *arguments: object, **keywords: object) -> object:  # noqa: ANN401
            now = original(kind, *arguments, **keywords)
            if not (source := source_at(caller_of_hook(), "clock_value", f"datetime.{name}")):
                return now
            text = datetime.isoformat(now)
            taken = _take(source, text, lambda calls: f"2023-11-14T22:13:20.{calls % 10**6:06}")
            return now if taken == text else kind.fromisoformat(taken).replace(tzinfo=now.tzinfo)

        return wrap_method(datetime, name, lambda _: read_clock, is_of_class=True)

    return [follow("now"), follow("utcnow")]


def _follow_clocks() -> None:
    undos = [_follow_calendar("strftime", 1, time.localtime)]
    undos += [_follow_calendar(name, 0, float) for name in ("localtime", "gmtime", "ctime")]
    undos += [_follow_clock(name + unit) for name in _CLOCKS for unit in ("", "_ns")]
    after_import("datetime", lambda: undos.extend(_follow_datetime()) if undos else None)

    def leave_clocks_alone() -> None:
        while undos:
            undos.pop()()

    # That library patches the memory of these functions, and would crash on any but C functions.
    after_import("_time_machine", leave_clocks_alone)


def _follow_entropy() -> None:
    original = os.urandom

    def urandom(size: int, /) -> bytes:
        data = original(size)
        caller = caller_of_hook(("random", "secrets", "uuid"))
        if source := source_at(caller, "entropy_value", "os.urandom", 1 + size // 64):
            return _take(source, data, lambda calls: _steady_bytes(calls, size), is_shown=False)
        return data

    replace_builtin(os, "urandom", urandom)
    # That module keeps a reference of its own, and may have been imported already.
    after_import("random", lambda: setattr(sys.modules["random"], "_urandom", os.urandom))


def _follow_temporary_names() -> None:
    def watch(original: Function) -> Function:
        def next_name(names: object) -> str:
            name: str = original(names)
            caller = caller_of_hook(("tempfile", __name__))  # It may call the hook for `open`.
            if source := source_at(caller, "temporary_name", "tempfile"):
                return _take(source, name, lambda calls: _steady_bytes(calls, 4).hex())
            return name

        return next_name

    wrap_method(sys.modules["tempfile"]._RandomNameSequence, "__next__", watch)


def _may_change_between_runs(file: object) -> bool:
    """What this process has written is a result. An old file, such as a key, stays as it is."""
    try:
        status = Path(file).stat()  # type: ignore[arg-type]
    except (OSError, TypeError, ValueError):
        return False
    is_recent = status.st_ctime > STARTED - _SECONDS_OF_AN_HOUR
    return 0 < status.st_size <= _LARGEST_FILE and is_recent and status.st_mtime < STARTED


def _follow_files() -> None:
    original = builtins.open

    def open_file(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> object:  # noqa: ANN401
        opened = original(file, mode, *arguments, **keywords)
        caller = caller_of_hook(("pathlib",)) if mode in {"r", "rb", "rt"} else None
        if caller is None or owner_of(caller.f_code.co_filename) is not Owner.USER:
            return opened
        source = source_at(caller, "other_file", "open", _WEIGHT_OF_A_FILE)
        if source and _may_change_between_runs(file):
            contents = os.pread(opened.fileno(), _LARGEST_FILE, 0)
            taken = tape.take(source, contents, given=zlib.crc32(os.fsencode(file)))
            if taken != contents:
                copy = os.memfd_create("twinrun")
                os.pwrite(copy, taken, 0)
                os.dup2(copy, opened.fileno(), inheritable=False)
                os.close(copy)
        return opened

    replace_builtin(builtins, "open", open_file)
    io.open = builtins.open


def follow_surroundings() -> None:
    _follow_clocks()
    _follow_entropy()
    after_import("tempfile", _follow_temporary_names)
    if tape.is_on:
        _follow_files()
