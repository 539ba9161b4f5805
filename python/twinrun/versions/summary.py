"""What a trial of run B tells the launcher: a `GraftTrial` of core/analysis/rounding/grafts.h."""

from __future__ import annotations

import math
from collections.abc import Iterator

from twinrun.versions.findings import finding_at, key_of
from twinrun.versions.gaps import FLOORS_ALLOWED, Comparison, Gap
from twinrun.versions.partings import find_parting, generate_other_lengths
from twinrun.versions.results import have_other_results
from twinrun.versions.token_map import token_for
from twinrun.versions.trace import LINES_AROUND, NONE, Boundary, Json, Kind, Slot, Trace

_MOST_EXPLAINED = 12
_MADE_BY_A_GRAFT = 30  # A gap that is so many times what it was without grafts.


def _paddings(trace: Trace) -> list[list[bool]]:
    return [
        call.is_real[row * call.length : (row + 1) * call.length]
        for call in trace.calls
        if call.has_token_ids
        for row in range(call.rows)
    ]


def _are_related(comparison: Comparison) -> bool:
    """Two models that have only their input in common differ everywhere, and that is no bug."""
    if not comparison.a.weights or not comparison.b.weights:
        return True
    in_a = {weight.shape for weight in comparison.a.weights.values()}
    return any(weight.shape in in_a for weight in comparison.b.weights.values()) or any(
        gap.boundary.slot.kind is Kind.OUTPUT and gap.distance < 1 / 2 for gap in comparison.gaps
    )


def _has_loose_ends(comparison: Comparison) -> bool:
    """Whether the runs' outputs may differ for a reason that no boundary has shown."""
    have_equal_positions = all(comparison.has_all_positions)
    has_lone_samples = not have_equal_positions and not any(
        call.has_token_ids for call in comparison.b.calls
    )
    return (
        has_lone_samples
        or generate_other_lengths(comparison)
        or have_other_results(comparison.a, comparison.b, have_equal_positions=have_equal_positions)
    )


def summary_of(comparison: Comparison) -> Json:
    gaps = comparison.gaps
    outputs = [gap for gap in gaps if not gap.boundary.slot.kind.is_gradient]
    return {
        "is_whole": comparison.a.is_whole and comparison.b.is_whole,
        "are_alike": comparison.are_alike,
        "are_padded_alike": _paddings(comparison.a) == _paddings(comparison.b),
        "positions": {
            "are_tokens": any(call.has_token_ids for call in comparison.b.calls),
            "of_a": comparison.positions[0],
            "of_b": comparison.positions[1],
            "paired_of_a": len(comparison.paired_cells[0]),
            "paired_of_b": len(comparison.paired_cells[1]),
        },
        "tensors_compared": len(gaps),
        "read_outs_compared": sum(gap.boundary.slot.kind is Kind.READ_OUT for gap in gaps),
        "has_compared_a_result": _are_related(comparison)
        and any(gap.is_final and gap.has_power for gap in gaps),
        "layers_without_power": len({gap.boundary.slot for gap in outputs if not gap.has_power}),
        "resolution": FLOORS_ALLOWED
        * max((gap.floor for gap in outputs if gap.has_power), default=0),
        "has_loose_ends": _has_loose_ends(comparison),
        "has_a_jump": comparison.first_jump(gaps) is not None,
    }


def parting_of(comparison: Comparison) -> Json | None:
    if not (found := find_parting(comparison)):
        return None
    finding, tokens = found
    if comparison.read_outs_agree and not tokens["were_chosen"]:
        return None  # The results do not depend on those tokens, as after a warm-up.
    tokens["were_chosen"] &= tokens["position"] > 0
    return tokens | {"a": token_for(tokens["a"]), "b": token_for(tokens["b"]), "finding": finding}


def culprits_among(comparison: Comparison, without_grafts: dict[Slot, float]) -> list[Gap]:
    """For each slot that adds more than rounding, the first time that it does."""
    first: dict[Slot, Gap] = {}
    for gap in comparison.gaps:
        if not gap.is_beyond:
            continue
        before = max(without_grafts.get(gap.boundary.slot, math.inf), gap.floor / _MADE_BY_A_GRAFT)
        if gap.boundary.call != NONE and gap.distance > _MADE_BY_A_GRAFT * before:
            # A graft has put one form in the place of another, as with a merged adapter's base.
            first = {
                slot: each
                for slot, each in first.items()
                if each.distance < _MADE_BY_A_GRAFT * before
            }
        else:
            first.setdefault(gap.boundary.slot, gap)
    # A forward that differs gives other gradients, and a result that is not grafted stays wrong.
    for kinds in (
        (Kind.INPUT, Kind.OUTPUT),
        (Kind.LOSS,),
        (Kind.INPUT_GRADIENT, Kind.OUTPUT_GRADIENT),
    ):
        if found := [gap for slot, gap in first.items() if slot.kind in kinds]:
            return found
    return list(first.values())


def _module_of(boundary: Boundary) -> str:
    """A module's input counts for the module that calls it, which has made that input."""
    return boundary.site.module if boundary.slot.kind is Kind.INPUT else boundary.slot.name


def _own_errors(comparison: Comparison) -> Iterator[Json]:
    """The worst of each module in each step."""
    worst: dict[tuple[int, str, str], Gap] = {}
    for gap in (part for whole in comparison.gaps for part in whole.by_twin()):
        twin, key = gap.twin_of(0), key_of(gap.boundary)
        name = _module_of(twin)
        place = twin.step, name, key["role"]
        if name and gap.boundary.slot.kind not in (Kind.INPUT_GRADIENT, Kind.READ_OUT):
            known = worst.setdefault(place, gap)
            worst[place] = max(known, gap, key=lambda each: each.distance / each.floor)
    for (step, layer, role), gap in sorted(worst.items(), key=lambda each: each[0][0]):
        yield {
            "step": step,
            "layer": layer,
            "role": role,
            "distance": gap.distance,
            "floor": gap.floor,
        }


def _source_around(trace: Trace, places: set[str]) -> Json:
    lines = {}
    for file, _, middle in (place.rpartition(":") for place in sorted(places) if place):
        for number in range(int(middle) - LINES_AROUND, int(middle) + LINES_AROUND + 1):
            if (place := f"{file}:{number}") in trace.source:
                lines[place] = trace.source[place]
    return {"source_places": list(lines), "source_texts": list(lines.values())}


def own_errors_of(comparison: Comparison, culprits: list[Gap]) -> Json:
    return {
        "layers": list(_own_errors(comparison)),
        "culprits": list(dict.fromkeys(_module_of(gap.boundary) for gap in culprits)),
        "can_prove": any(gap.boundary.call != NONE for gap in culprits),
    }


def explanation_of(comparison: Comparison, culprits: list[Gap]) -> Json:
    by_place: dict[tuple[str, str], Json] = {}
    for gap in culprits[:_MOST_EXPLAINED]:
        finding = finding_at(comparison, gap)
        by_place.setdefault((finding["module"], finding["op"]), finding)
    findings = list(by_place.values())
    parting = parting_of(comparison)
    if parting and all(gap.boundary.slot.kind is Kind.READ_OUT for gap in culprits):
        findings = []  # What is read out after different tokens differs, and that is no evidence.
    places = set()
    for finding in findings + ([parting["finding"]] if parting else []):
        places |= {finding[name] for name in ("source", "called_from", "twin_source", "change_at")}
        places.update(finding["facts"]["other_lines"])
    return {
        "findings": findings,
        "parting": parting,
        "source_a": _source_around(comparison.a, places),
        "source_b": _source_around(comparison.b, places),
    }


def with_null_for_infinity(value: object) -> object:
    if isinstance(value, dict):
        return {key: with_null_for_infinity(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(with_null_for_infinity, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
