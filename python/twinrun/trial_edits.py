"""The edits that `twinrun fix` is trying. The program runs as if its files had them."""

from __future__ import annotations

import os

from twinrun.places import Place

# Each line has a kind of edit and what it applies to, as core/analysis/fix/remedy.cpp writes them.
_EDITS = set(os.environ.get("TWINRUN_EDITS", "").splitlines())


def is_tried(kind: str, subject: str = "") -> bool:
    return f"{kind} {subject}" in _EDITS


def is_tried_at(kind: str, place: Place) -> bool:
    return bool(_EDITS) and is_tried(kind, str(place.users_line))
