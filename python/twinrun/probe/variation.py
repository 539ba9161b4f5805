"""What a trial changes in the program: its seeds, and the edits that `twinrun fix` tries."""

from __future__ import annotations

from typing import Any

from twinrun.interpreter.places import Place
from twinrun.probe.settings import setting

_SEED_SHIFT = int(setting("SEED_SHIFT") or 0)
# Each line has a kind of edit and what it applies to, as core/analysis/fix/remedy.cpp writes them.
_EDITS = set(setting("EDITS").splitlines())


def shifted(seed: Any) -> Any:  # noqa: ANN401
    """Changes a seed that the program sets, if the trial asks for that. It stays a valid seed."""
    if _SEED_SHIFT and hasattr(seed, "__index__") and not getattr(seed, "ndim", 0):
        return int(seed) ^ _SEED_SHIFT
    return seed


def is_tried(kind: str, subject: str = "") -> bool:
    """Whether `twinrun fix` is trying that edit in this run."""
    return f"{kind} {subject}" in _EDITS


def is_tried_at(kind: str, place: Place) -> bool:
    return bool(_EDITS) and is_tried(kind, str(place.users_line))
