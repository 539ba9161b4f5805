"""Turns a boundary that is too far off into a finding.

The dicts have the fields of `Finding` in core/analysis/finding.h.
"""

from __future__ import annotations

import math
from itertools import takewhile

import torch

from twinrun.versions.culprits import CulpritFinder
from twinrun.versions.differences import Culprit, Difference, text_of
from twinrun.versions.gaps import Comparison, Gap
from twinrun.versions.relations import Relation, relation_of
from twinrun.versions.sequences import Match
from twinrun.versions.sketches import holds_a_row_of, sketch_of
from twinrun.versions.stretches import End, find_stretches
from twinrun.versions.trace import NONE, Boundary, Extent, Json, Kind, Op, Site, Trace
from twinrun.versions.writers import other_attributes, writers_of

_ROLES = {
    Kind.INPUT_GRADIENT: "output_gradient",
    Kind.OUTPUT_GRADIENT: "output_gradient",
    Kind.WEIGHT_GRADIENT: "gradient",
    Kind.LOSS: "loss",
}
_SYMPTOMS = {
    "weight": "other_weights",
    "index": "other_indices",
    "mask": "other_mask",
    "ops": "other_ops",
    "draws": "random_draws",
    "context": "other_context",
    "position": "took_padding",
}
SAME_SCORES = 1e-4


def key_of(boundary: Boundary) -> Json:
    return {"layer": boundary.slot.name, "role": _ROLES.get(boundary.slot.kind, "output")}


def match_at(comparison: Comparison, gap: Gap, paired_row: int) -> tuple[Match, int] | None:
    """The sequences that a row belongs to, and its position in run B's."""
    if gap.boundary.call == NONE:
        return None
    cell = gap.boundary.cells[gap.paired.own_rows[paired_row]]
    call = gap.twin_of(paired_row).call
    for match in comparison.donor.pairing.matches[gap.boundary.call]:
        if match.call == call and cell in match.cells:
            return match, match.sequences[1].start + match.sequences[1].cells.index(cell)
    return None


def _agreeing(comparison: Comparison, end: Gap | None) -> tuple[set[int], set[int]]:
    """Each run's ops that made the boundaries which were grafted before this one."""
    gaps = takewhile(lambda gap: gap is not end, comparison.gaps)
    grafted = [
        gap
        for gap in gaps
        if gap.boundary.call != NONE
        and (
            len(gap.paired.own_rows) == len(gap.boundary.cells) or not gap.boundary.has_picked_rows
        )
    ]
    # One pass of run A may serve many calls of run B, and so be paired beyond the end already.
    twin = end.twin_of(end.rows_beyond()[0]) if end else None
    earlier = set(map(id, takewhile(lambda each: each is not twin, comparison.a.boundaries)))
    of_a = {each.writer for gap in grafted for each in gap.boundaries_of(0) if id(each) in earlier}
    return of_a, {gap.boundary.writer for gap in grafted}


def _may_come_from(attributes: list[Difference], difference: Difference) -> bool:
    """An argument with a name of its own says enough. A bare number is named by its attribute."""
    return difference.kind in ("constant", "ops", "context", "draws") or any(
        (each.a, each.b) == (difference.a, difference.b) and each.name != difference.name
        for each in attributes
    )


def finding_for(
    comparison: Comparison, culprit: Culprit, sites: tuple[Site, Site], relation: Relation
) -> Json:
    """`sites` stand in for a run that has no op there."""
    is_missing = culprit.b is None and culprit.a is not None
    site_a, site_b = (
        op.site if op else site for op, site in zip((culprit.a, culprit.b), sites, strict=True)
    )
    op = culprit.a if is_missing else culprit.b
    symptom = "random_draws" if op and op.is_random else "result"
    if is_missing and op:
        symptom = "missing_gradient" if op.is_backward else "missing_op"
    if culprit.differences:
        symptom = _SYMPTOMS.get(culprit.differences[0].kind, "other_arguments")
    attributes = list(other_attributes(comparison, (site_a.module, site_b.module)))
    if all(_may_come_from(attributes, each) for each in culprit.differences):
        # Most modules compute the same in training and in evaluation.
        culprit.differences += (
            each for each in attributes if each.name != "training" or symptom == "random_draws"
        )
    writers = list(writers_of(comparison, culprit, relation))
    related = next((each for each in culprit.differences if each.relation != Relation()), None)
    relation = related.relation if related else relation
    change_at = site_b.users_line
    if writers and writers[0]["run"] == "B":
        # A default that a constructor has set is changed where the module is made.
        change_at = writers[0]["users_line"] or change_at
    return {
        "op": op.name if op else "",
        "module": (site_a if is_missing else site_b).module,
        "source": site_b.source,
        "called_from": site_b.users_line if site_b.users_line != site_b.source else "",
        "twin_op": culprit.a.name if culprit.a else "",
        "twin_source": site_a.source,
        "twin_run": "A",
        "change_at": change_at,
        "certainty": "observed",
        "values": [{"name": each.name, "a": each.a, "b": each.b} for each in culprit.differences],
        "facts": {
            "symptom": symptom,
            "calls": [
                {"line": line, "function": function}
                for line, function in site_b.users_lines
                if function != "<module>"
            ],
            "writers": writers,
            "other_lines": culprit.candidates,
            "relation": relation.kind,
            "amount": relation.amount,
            "subject": related.name if related else "",
        },
    }


def culprit_of(
    comparison: Comparison, starts: tuple[int, int], end: Gap | None, tolerance: float
) -> Culprit:
    of_a, of_b = (End(*each) for each in zip(starts, _agreeing(comparison, end), strict=True))
    if end and end.boundary.extent is Extent.POSITION:
        row = end.rows_beyond()[0]
        twin, twins_row = [(other, each) for other, rows in end.paired.parts for each in rows][row]
        of_a = of_a._replace(call=twin.call, cell=twin.cells[twins_row])
        of_b = of_b._replace(
            call=end.boundary.call, cell=end.boundary.cells[end.paired.own_rows[row]]
        )
    traces = comparison.a, comparison.b
    stretches = find_stretches(traces, (of_a, of_b), tolerance, are_alike=comparison.are_alike)
    return CulpritFinder(comparison, tolerance).find(*stretches)


def _takes_padding(trace: Trace, op: Op | None) -> bool:
    """Whether the op picks a row of a model's output that belongs to padding."""
    if op is None or op.sketch is None:
        return False
    for boundary in reversed(trace.boundaries):
        if (
            boundary.call != NONE
            and boundary.values.shape[1:] == op.shape[-1:]
            and boundary.is_outermost
        ):
            is_real = torch.tensor(trace.calls[boundary.call].is_real)[boundary.cells]
            padding = sketch_of(trace.values.load(boundary.values)[~is_real])
            if len(padding) and holds_a_row_of(padding, trace.values.load(op.sketch), SAME_SCORES):
                return True
    return False


def finding_at(comparison: Comparison, gap: Gap) -> Json:
    row = gap.rows_beyond()[0]
    boundary, twin = gap.boundary, gap.twin_of(row)
    # Half way between rounding and the distance, as a log scale has it.
    tolerance = math.sqrt(min(gap.distance, 1) * min(gap.floor, 1))
    culprit = culprit_of(comparison, (twin.writer, boundary.writer), gap, tolerance)
    own = comparison.b.values.load(boundary.values)[gap.paired.own_rows]
    allowed = min(0.1, max(1e-3, 4 * gap.floor / gap.distance))
    relation = relation_of(comparison.donor.values_of(gap.paired), own, allowed)
    found = match_at(comparison, gap, row)
    if found and found[0].shift != 0 and comparison.b.calls[boundary.call].has_token_ids:
        match = found[0]
        before = (
            text_of(list(map(ord, each.text[: max(0, shift)])))
            for each, shift in zip(match.sequences, (-match.shift, match.shift), strict=True)
        )
        culprit.differences.append(
            Difference("tokens before the shared ones", next(before), next(before), "context")
        )
    if not culprit.differences and _takes_padding(comparison.a, culprit.a) < _takes_padding(
        comparison.b, culprit.b
    ):
        culprit.differences.append(
            Difference("the position that is taken", "a token", "padding", "position")
        )
    finding = finding_for(comparison, culprit, (twin.site, boundary.site), relation)
    is_gradient = boundary.slot.kind.is_gradient
    finding |= {"step": twin.step, "phase": "backward" if is_gradient else "forward"}
    if boundary.slot.kind is Kind.OUTPUT and not finding["module"]:  # The op made a weight.
        finding["module"] = boundary.slot.name
    if boundary.slot.kind is Kind.WEIGHT_GRADIENT and not finding["module"]:
        finding["module"] = boundary.slot.name.rpartition(".")[0]
    finding["facts"]["excess"] = key_of(boundary) | {
        "distance": gap.distance,
        "floor": gap.floor,
        "factor": relation.amount if relation.kind == "factor" else None,
        "weight": next((each.name for each in culprit.differences if each.kind == "weight"), ""),
        "is_input": boundary.slot.kind in (Kind.INPUT, Kind.INPUT_GRADIENT),
        "narrowed": True,
    }
    return finding
