"""How far apart the runs are at each token of one sequence, after each layer."""

from __future__ import annotations

import gc
from collections.abc import Callable
from functools import cache

from twinrun.versions.findings import match_at
from twinrun.versions.gaps import Comparison, Gap
from twinrun.versions.sequences import Sequence
from twinrun.versions.trace import Extent, Json, Kind

_MOST_TOKENS = 64
_TOKENS_BEFORE_THE_PARTING = 8
_MOST_LAYERS = 120


@cache
def _namer() -> Callable[[int], str] | None:
    """The program's tokenizer, if it still has exactly one."""
    found = [each for each in gc.get_objects() if hasattr(type(each), "convert_ids_to_tokens")]
    return (lambda token: str(found[0].decode([token]))) if len(found) == 1 else None


def token_for(number: int) -> Json:
    try:
        name = _namer()
        return {"id": number, "text": name(number) if name else ""}
    except Exception:
        return {"id": number}


def _longest_continuation(comparison: Comparison, start: Sequence) -> Sequence:
    texts = comparison.donor.pairing.b.by_text
    return texts[max((text for text in texts if text.startswith(start.text)), key=len)][0]


def _first_parting(
    comparison: Comparison, gaps: list[Gap]
) -> tuple[Sequence, int, Gap | None] | None:
    first = comparison.first_jump(gaps)
    for gap in [first] if first else gaps[-1:]:
        if found := match_at(comparison, gap, gap.rows_beyond()[0] if first else 0):
            return found[0].sequences[1], found[1], first
    return None


def token_map(comparison: Comparison) -> Json | None:
    gaps = [
        gap
        for gap in comparison.gaps
        if gap.boundary.slot.kind is Kind.OUTPUT
        and gap.boundary.extent is Extent.POSITION
        and comparison.b.calls[gap.boundary.call].has_token_ids
    ]
    if not (parting := _first_parting(comparison, gaps)):
        return None
    start, position, first = parting
    sequence = _longest_continuation(comparison, start)
    begin = max(0, position - _TOKENS_BEFORE_THE_PARTING) if first else 0
    begin = min(begin, max(0, len(sequence.text) - _MOST_TOKENS))
    positions = range(begin, min(begin + _MOST_TOKENS, len(sequence.text)))
    # Without a cache, a position is in many calls, and a head may see it in only one of them.
    column_of = {
        (each.call, cell): at - begin
        for text, sequences in comparison.donor.pairing.b.by_text.items()
        if sequence.text.startswith(text)
        for each in sequences
        for at, cell in enumerate(each.cells, each.start)
        if at in positions
    }
    rows: dict[str, list[float]] = {}
    for gap in gaps:
        distances = (gap.apart / gap.sizes).nan_to_num(0, 1).tolist()
        for row, distance in zip(gap.paired.own_rows, distances, strict=True):
            if (column := column_of.get((gap.boundary.call, gap.boundary.cells[row]))) is not None:
                cells = rows.setdefault(gap.boundary.slot.name, [-1] * len(positions))
                cells[column] = max(cells[column], float(f"{distance:.2g}"))
    layer = first.boundary.slot.name if first else ""
    shown = set(sorted(rows, key=lambda name: (name != layer, name.count(".")))[:_MOST_LAYERS])
    layers = [name for name in rows if name in shown]
    return {
        "first_position": begin,
        "tokens": [token_for(ord(sequence.text[at])) for at in positions],
        "layers": layers,
        "distances": [distance for name in layers for distance in rows[name]],
        "parts_at": position if first else None,
        "parts_in": layer,
    }
