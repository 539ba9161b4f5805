"""What a trial changes in the program: its seeds, and the edits that `twinrun fix` tries."""

from __future__ import annotations

from typing import Any

from twinrun.interpreter.places import Place
from twinrun.probe.settings import setting

_SEED_SHIFT = int(setting("SEED_SHIFT") or 0)
# Each line has a kind of edit and what it applies to, as core/analysis/fix/remedy.cpp writes them.
_EDITS = set(setting("EDITS").splitlines())


def shifted(seed: Any) -> Any:  # noqa: ANN401
    """The seed to use for one that the program sets. It stays in that one's range."""
    if _SEED_SHIFT and hasattr(seed, "__index__") and not getattr(seed, "ndim", 0):
        return int(seed) ^ _SEED_SHIFT
    return seed


def is_tried(kind: str, subject: str = "") -> bool:
    """Whether the program is to run as if its files had that edit."""
    return f"{kind} {subject}" in _EDITS


def is_tried_at(kind: str, place: Place) -> bool:
    return bool(_EDITS) and is_tried(kind, str(place.users_line))
