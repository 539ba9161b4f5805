"""Turns a boundary that is too far off, or tokens that part, into a finding.

The dicts have the fields of `Finding` in core/analysis/finding.h.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from typing import Any

from twinrun.versions.culprits import Culprit, CulpritFinder, Difference, text_of
from twinrun.versions.gaps import Comparison, Gap
from twinrun.versions.relations import Relation, relation_of
from twinrun.versions.schemas import only_moves_values
from twinrun.versions.sequences import Match, Sequence
from twinrun.versions.stretches import find_stretches
from twinrun.versions.trace import NONE, Boundary, Kind, Op, Site, Trace

Json = dict[str, Any]

_ROLES = {
    Kind.INPUT_GRADIENT: "output_gradient",
    Kind.OUTPUT_GRADIENT: "output_gradient",
    Kind.WEIGHT_GRADIENT: "gradient",
    Kind.LOSS: "loss",
}
_SYMPTOMS = {"weight": "other_weights", "index": "other_indices"}
_SAME_SCORES = 1e-4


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
    of_a, of_b = set(), set()
    for gap in comparison.gaps:
        if gap is end:
            break
        if gap.boundary.call != NONE:
            of_b.add(gap.boundary.writer)
            of_a |= {other.writer for other, _ in gap.paired.parts}
    return of_a, of_b


def _origin_of(trace: Trace, number: int) -> Op | None:
    """Goes back through the views, to the op that made a tensor's values."""
    while number != NONE and trace.ops[number].is_view and trace.ops[number].operands:
        if trace.ops[number].operands[0].writer == NONE:
            break
        number = trace.ops[number].operands[0].writer
    return trace.ops[number] if number != NONE else None


def _writers(comparison: Comparison, culprit: Culprit, relation: Relation) -> Iterator[Json]:
    """The lines that last wrote what differs or, if nothing is known to, the culprit's weights."""
    written = [
        (each.name, run, each.writers[run]) for each in culprit.differences for run in (1, 0)
    ]
    if culprit.b and not any(writer != NONE for *_, writer in written):
        weights = [each.weight for each in culprit.b.operands if each.weight]
        # Only a bias adds the same to every row.
        biases = [each for each in weights if len(each.shape) == 1]
        for weight in biases if biases and relation.kind == "offset_by_feature" else weights:
            op = _origin_of(comparison.b, weight.writer)
            if op and not op.is_random and not only_moves_values(op.name):
                written.append((weight.name, 1, weight.writer))
    for name, run, writer in written:
        if op := _origin_of((comparison.a, comparison.b)[run], writer):
            yield {
                "line": op.site.source,
                "users_line": op.site.users_line,
                "subject": name,
                "run": "AB"[run],
            }


def _finding(
    comparison: Comparison, culprit: Culprit, sites: tuple[Site, Site], relation: Relation
) -> Json:
    """`sites` stand in for a run that has no op there."""
    is_missing = culprit.b is None and culprit.a is not None
    site_a, site_b = (
        op.site if op else site for op, site in zip((culprit.a, culprit.b), sites, strict=True)
    )
    op = culprit.a if is_missing else culprit.b
    symptom = "missing_op" if is_missing else "result"
    if culprit.differences:
        symptom = _SYMPTOMS.get(culprit.differences[0].kind, "other_arguments")
    elif op and op.is_random:
        symptom = "random_draws"
    writers = list(_writers(comparison, culprit, relation))
    related = next((each for each in culprit.differences if each.relation != Relation()), None)
    relation = related.relation if related else relation
    change_at = site_b.users_line
    if writers and writers[0]["run"] == "B" and symptom != "other_arguments":
        change_at = writers[0]["users_line"]
    return {
        "op": op.name if op else "",
        "module": (site_a if is_missing else site_b).module,
        "source": site_b.source,
        "called_from": site_b.users_line if site_b.users_line != site_b.source else "",
        "twin_op": culprit.a.name if culprit.a else "",
        "twin_source": site_a.source,
        "change_at": change_at,
        "certainty": "observed",
        "values": [{"name": each.name, "a": each.a, "b": each.b} for each in culprit.differences],
        "facts": {
            "symptom": symptom,
            "calls": [
                {"line": line, "function": function} for line, function in site_b.users_lines
            ],
            "writers": writers,
            "relation": relation.kind,
            "amount": relation.amount,
            "subject": related.name if related else "",
        },
    }


def _culprit_of(
    comparison: Comparison, starts: tuple[int, int], end: Gap | None, tolerance: float
) -> Culprit:
    traces = comparison.a, comparison.b
    stretches = find_stretches(
        traces, starts, _agreeing(comparison, end), tolerance, are_alike=comparison.are_alike
    )
    return CulpritFinder(comparison, tolerance).find(*stretches)


def finding_at(comparison: Comparison, gap: Gap) -> Json:
    row = gap.rows_beyond()[0]
    boundary, twin = gap.boundary, gap.twin_of(row)
    # Half way between rounding and the distance, as a log scale has it.
    tolerance = math.sqrt(min(gap.distance, 1) * min(gap.floor, 1))
    culprit = _culprit_of(comparison, (twin.writer, boundary.writer), gap, tolerance)
    own = comparison.b.values.load(boundary.values)[gap.paired.own_rows]
    allowed = min(0.1, max(1e-3, 4 * gap.floor / gap.distance))
    relation = relation_of(comparison.donor.values_of(gap.paired), own, allowed)
    found = match_at(comparison, gap, row)
    if found and found[0].shift != 0 and comparison.b.calls[boundary.call].has_token_ids:
        match = found[0]
        before = (
            text_of(_ids(each.text[: max(0, shift)]))
            for each, shift in zip(match.sequences, (-match.shift, match.shift), strict=True)
        )
        culprit.differences.append(
            Difference("tokens before the shared ones", next(before), next(before))
        )
    finding = _finding(comparison, culprit, (twin.site, boundary.site), relation)
    is_gradient = boundary.slot.kind.is_gradient
    finding |= {"step": twin.step, "phase": "backward" if is_gradient else "forward"}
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


def _ids(text: str) -> list[int]:
    return list(map(ord, text))


def _lone_sequences(comparison: Comparison, run: int) -> list[Sequence]:
    """Those with a token that the other run was never given after the same tokens."""
    pairing, trace = comparison.donor.pairing, (comparison.a, comparison.b)[run]
    return [
        each
        for sequences in (pairing.a, pairing.b)[run].of_call
        for each in sequences
        if trace.calls[each.call].has_token_ids
        and any((each.call, cell) not in comparison.paired_cells[run] for cell in each.cells)
    ]


def _chooser(trace: Trace, sequence: Sequence, position: int) -> int:
    """The op that turned scores into the token at that position, if one did."""
    place = sequence.place_of(position)
    waiting, seen = [trace.calls[place[0]].writer] if place else [], set()
    while waiting:
        waiting.sort()
        if (number := waiting.pop()) != NONE and number not in seen:
            seen.add(number)
            op = trace.ops[number]
            if op.is_from_input and any(each.dtype.is_floating_point for each in op.operands):
                return number
            waiting += (each.writer for each in op.operands)
    return NONE


def find_parting(comparison: Comparison) -> tuple[Json, Json] | None:
    """Where the runs go on with different tokens. Returns a finding, and the tokens."""
    of_a, of_b = _lone_sequences(comparison, 0), _lone_sequences(comparison, 1)
    if not of_a or not of_b:
        return None
    b = of_b[0]
    a = max(of_a, key=lambda each: len(os.path.commonprefix([each.text, b.text])))  # noqa: RUF071
    position = len(os.path.commonprefix([a.text, b.text]))  # noqa: RUF071
    if position == min(len(a.text), len(b.text)):
        return None
    calls = comparison.a.calls[a.call], comparison.b.calls[b.call]
    choosers = _chooser(comparison.a, a, position), _chooser(comparison.b, b, position)
    were_chosen = NONE not in choosers
    if were_chosen:
        culprit = _culprit_of(comparison, choosers, None, _SAME_SCORES)
    elif choosers != (NONE, NONE):
        return None  # One run only scores a text that it was given.
    else:
        culprit = Culprit(
            _origin_of(comparison.a, calls[0].writer), _origin_of(comparison.b, calls[1].writer)
        )
    finding = _finding(comparison, culprit, (calls[0].site, calls[1].site), Relation())
    finding |= {"step": calls[0].step, "phase": "forward"}
    if not were_chosen:
        start = max(0, position - 2)
        tokens = (text_of(_ids(each.text[start:])) for each in (a, b))
        finding["values"] = [
            {"name": f"tokens from position {start}", "a": next(tokens), "b": next(tokens)}
        ]
        finding["facts"]["symptom"] = "other_tokens"
    return finding, {
        "position": position,
        "a": ord(a.text[position]),
        "b": ord(b.text[position]),
        "were_chosen": were_chosen,
    }
