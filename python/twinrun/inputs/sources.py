"""Finds the line that takes an input, which is a value that reaches the program from outside."""

from __future__ import annotations

import sys
from collections import Counter
from types import CodeType, FrameType
from typing import NamedTuple

from twinrun.interpreter.places import Owner, Place, here, is_importing, module_of, owner_of
from twinrun.probe.settings import setting

# A loop may read the clock millions of times, so only a call's first values are followed. Without
# a tape, as under `twinrun record`, they are needed only to show that the input differs.
MOST_VALUES_OF_A_CALL = 20_000 if setting("TAPES") else 32

_values_taken: Counter[tuple[CodeType, int]] = Counter()


class Source(NamedTuple):
    kind: str  # The name of a Symptom in core/analysis/finding.h.
    call: str
    place: Place
    generator: str = ""  # The module of a global generator.
    seed_by: str = ""  # The call by which a library's generator takes a seed.


def caller_of_hook(helpers: tuple[str, ...] = ()) -> FrameType | None:
    """The frame of the user or of a library that has called the hook which calls this.

    None for the internal work of Python and PyTorch, except in the modules named in `helpers`.
    """
    frame = sys._getframe(1).f_back
    while frame is not None and owner_of(frame.f_code.co_filename) is Owner.HIDDEN:
        if not module_of(frame).startswith(helpers):
            return None
        frame = frame.f_back
    return frame


def source_at(caller: FrameType | None, kind: str, call: str, weight: int = 1) -> Source | None:
    """None if that call is not followed. A large value has a `weight` of several."""
    if caller is None:
        return None
    site = caller.f_code, caller.f_lasti
    if _values_taken[site] >= MOST_VALUES_OF_A_CALL or is_importing():
        return None
    _values_taken[site] += weight
    # The program knows the function that it has called, such as `uuid4`, and not `os.urandom`.
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame is not caller:
        if not module_of(frame).startswith("twinrun.") and frame.f_code.co_name[0].isalpha():
            call = frame.f_code.co_name
        frame = frame.f_back
    return Source(kind, call, here())
