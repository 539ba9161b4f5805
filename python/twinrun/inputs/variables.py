"""Follows the user's variables line by line, for a difference that no other input explains.

Each value that a line assigns is an input, so a trial can give it the value of another trial.
Tracing is slow, and so only the last trials of a search do it.
"""

from __future__ import annotations

import dis
import pickle
import sys
import threading
from collections import Counter, defaultdict
from functools import cache
from types import CodeType, FrameType
from typing import Any

from twinrun.inputs.sources import Source
from twinrun.inputs.tape import tape
from twinrun.interpreter.places import Line, Owner, Place, owner_of
from twinrun.interpreter.wrapping import Function, hooks
from twinrun.probe.events import digest

_MOST_VALUES_OF_A_LINE = 5000
_MOST_ITEMS = 10_000
_LARGEST_ARRAY = 1 << 20
_STORES = ("STORE_FAST", "STORE_NAME", "STORE_GLOBAL", "STORE_DEREF")

_values_taken: Counter[Line] = Counter()


@cache
def _names_by_line(code: CodeType) -> dict[int, list[str]]:
    lines = {at: line for start, end, line in code.co_lines() for at in range(start, end, 2)}
    names: dict[int, list[str]] = defaultdict(list)
    for each in dis.get_instructions(code):
        if each.opname.startswith(_STORES):
            # From Python 3.13 on, one instruction may store a name and load or store another.
            both = each.argval if isinstance(each.argval, tuple) else (each.argval,)
            names[lines.get(each.offset) or 0] += both[: each.opname.count("STORE")]
    return dict(names)


def _is_plain_data(value: object) -> bool:
    """Sets are left out, since their order is followed where it is used."""
    waiting: list[Any] = [value]
    for _ in range(_MOST_ITEMS):
        if not waiting:
            return True
        item = waiting.pop()
        if type(item) in (list, tuple, dict) and len(item) < _MOST_ITEMS:
            waiting += [*item, *item.values()] if type(item) is dict else item
        elif type(item).__module__ == "numpy" and type(item) is not type:
            if getattr(item, "nbytes", sys.maxsize) > _LARGEST_ARRAY or item.dtype.hasobject:
                return False
        elif item is not None and type(item) not in (bool, int, float, str, bytes):
            return False
    return False


def _take_assigned(frame: FrameType, number: int) -> None:
    line = Line(frame.f_code.co_filename, number)
    names = _names_by_line(frame.f_code).get(number)
    if not names or _values_taken[line] >= _MOST_VALUES_OF_A_LINE:
        return
    _values_taken[line] += 1
    own = frame.f_locals
    for name in names:
        scope = own if name in own else frame.f_globals
        if name[:2] != "__" and name in scope and _is_plain_data(scope[name]):
            data = pickle.dumps(scope[name])
            taken = tape.take(Source("assigned_value", name, Place(line)), data, given=digest(name))
            if taken != data:
                scope[name] = pickle.loads(taken)


def _trace_call(frame: FrameType, _event: str, _argument: object) -> Function | None:
    if owner_of(frame.f_code.co_filename) is not Owner.USER:
        return None
    last_line = 0

    def trace_line(frame: FrameType, event: str, _argument: object) -> Function:
        nonlocal last_line
        if event != "exception":
            _take_assigned(frame, last_line)
        last_line = frame.f_lineno if event == "line" else 0
        return trace_line

    return trace_line


def follow_variables() -> None:
    hooks.add(_trace_call, _take_assigned)
    threading.settrace(_trace_call)
    sys.settrace(_trace_call)
