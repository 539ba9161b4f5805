"""Turns a boundary that is too far off, or tokens that part, into a finding.

The dicts have the fields of `Finding` in core/analysis/finding.h.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import Any

import torch

from twinrun.versions.culprits import Culprit, CulpritFinder, Difference, text_of
from twinrun.versions.gaps import Comparison, Gap
from twinrun.versions.relations import Relation, relation_of
from twinrun.versions.schemas import only_moves_values
from twinrun.versions.sequences import Match, Sequence
from twinrun.versions.sketches import holds_a_row_of, sketch_of
from twinrun.versions.stretches import End, find_stretches
from twinrun.versions.trace import NONE, Boundary, Extent, Kind, Op, Site, Trace

Json = dict[str, Any]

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


def _origin_of(trace: Trace, number: int) -> Op | None:
    """Goes back through the views, to the op that made a tensor's values."""
    while number != NONE and trace.ops[number].is_view and trace.ops[number].operands:
        if trace.ops[number].operands[0].writer == NONE:
            break
        number = trace.ops[number].operands[0].writer
    return trace.ops[number] if number != NONE else None


def _writer(subject: str, run: int, site: Site) -> Json:
    return {
        "line": site.source,
        "users_line": site.users_line,
        "subject": subject,
        "run": "AB"[run],
    }


def _writers(comparison: Comparison, culprit: Culprit, relation: Relation) -> Iterator[Json]:
    """The lines that last wrote what differs or, if nothing is known to, the culprit's weights."""
    traces, ops = (comparison.a, comparison.b), (culprit.a, culprit.b)
    for difference in culprit.differences:
        for run in (1, 0):
            if writer := _origin_of(traces[run], difference.writers[run]):
                yield _writer(difference.name, run, writer.site)
                # A helper that makes a mask or positions is usually right, and called wrongly.
                for caller in writer.site.users_lines[1:2] if run == 1 else ():
                    if culprit.b and caller not in culprit.b.site.users_lines:
                        yield _writer(difference.name, run, Site(source=caller[0])) | {
                            "is_caller": True
                        }
            elif (op := ops[run]) and difference.kind in ("argument", "constant", "attribute"):
                yield from _setters(traces[run], op, difference, run)
    if culprit.b and not any(each.kind != "attribute" for each in culprit.differences):
        weights = [each.weight for each in culprit.b.operands if each.weight]
        # Only a bias adds the same to every row.
        biases = [each for each in weights if len(each.shape) == 1]
        for weight in biases if biases and relation.kind == "offset_by_feature" else weights:
            writer = _origin_of(comparison.b, weight.writer)
            if writer and not writer.is_random and not only_moves_values(writer.name):
                yield _writer(weight.name, 1, writer.site)


def _setters(trace: Trace, op: Op, difference: Difference, run: int) -> Iterator[Json]:
    """An argument usually comes from an attribute of the op's module, which has its value."""
    wanted = (difference.a, difference.b)[run]
    attributes = trace.attributes.get(op.site.module, {})
    names = [name for name, (value, _) in attributes.items() if text_of(value) == wanted]
    # Many attributes are True or 1, so such a value needs the name as well.
    if difference.name in names:
        names = [difference.name]
    elif "." not in wanted and "e-" not in wanted:
        return
    for name in names[:1]:
        if site := attributes[name][1]:
            yield _writer(name, run, site)


def _other_attributes(comparison: Comparison, modules: tuple[str, str]) -> Iterator[Difference]:
    of_a = comparison.a.attributes.get(modules[0], {})
    for name, (value, _) in comparison.b.attributes.get(modules[1], {}).items():
        if name in of_a and text_of(of_a[name][0]) != text_of(value):
            yield Difference(name, text_of(of_a[name][0]), text_of(value), "attribute")


def _finding(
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
    if all(each.kind in ("constant", "ops", "context", "draws") for each in culprit.differences):
        attributes = _other_attributes(comparison, (site_a.module, site_b.module))
        # Most modules compute the same in training and in evaluation.
        culprit.differences += (
            each for each in attributes if each.name != "training" or symptom == "random_draws"
        )
    writers = list(_writers(comparison, culprit, relation))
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
            "relation": relation.kind,
            "amount": relation.amount,
            "subject": related.name if related else "",
        },
    }


def _culprit_of(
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
            if len(padding) and holds_a_row_of(padding, trace.values.load(op.sketch), _SAME_SCORES):
                return True
    return False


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
            Difference("tokens before the shared ones", next(before), next(before), "context")
        )
    if not culprit.differences and _takes_padding(comparison.a, culprit.a) < _takes_padding(
        comparison.b, culprit.b
    ):
        culprit.differences.append(
            Difference("the position that is taken", "a token", "padding", "position")
        )
    finding = _finding(comparison, culprit, (twin.site, boundary.site), relation)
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


def generate_other_lengths(comparison: Comparison) -> bool:
    """Whether one run goes on choosing tokens where the other has stopped."""
    sides = comparison.donor.pairing.a, comparison.donor.pairing.b
    generated = []
    for trace, side in zip((comparison.a, comparison.b), sides, strict=True):
        ends = (
            side.by_text[text][0]
            for text, after in pairwise([*sorted(side.by_text), ""])
            if not after.startswith(text)
        )
        generated.append(
            [each.text for each in ends if _chooser(trace, each, len(each.text) - 1) != NONE]
        )
    # A row of a batch that has ended is still fed its last token, and then padding.
    return any(
        len(set(long[len(short) + 1 :])) > 1
        for run in (0, 1)
        for short in generated[run]
        for long in generated[1 - run]
        if long.startswith(short)
    )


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
    symptom = "" if were_chosen else "other_tokens"
    if were_chosen and position == 0:  # No token is chosen without any before it.
        culprit, symptom = Culprit(None, None), "lost_context"
    elif were_chosen:
        culprit = _culprit_of(comparison, choosers, None, _SAME_SCORES)
        # The scores are those of different sequences if a beam has gone on from another's cache.
        is_explained = culprit.differences or (culprit.b and culprit.b.is_random)
        if not is_explained or any(op and op.site.module for op in (culprit.a, culprit.b)):
            culprit = Culprit(comparison.a.ops[choosers[0]], comparison.b.ops[choosers[1]])
            symptom = "other_choices"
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
    finding["facts"]["symptom"] = symptom or finding["facts"]["symptom"]
    return finding, {
        "position": position,
        "a": ord(a.text[position]),
        "b": ord(b.text[position]),
        "were_chosen": were_chosen,
    }
