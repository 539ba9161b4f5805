"""Finds where two runs go on with different tokens, and why."""

from __future__ import annotations

import os
from itertools import pairwise

from twinrun.versions.differences import Culprit, text_of
from twinrun.versions.findings import SAME_SCORES, culprit_of, finding_for
from twinrun.versions.gaps import Comparison
from twinrun.versions.relations import Relation
from twinrun.versions.sequences import Sequence
from twinrun.versions.trace import NONE, Json, Trace
from twinrun.versions.writers import origin_of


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
        culprit = culprit_of(comparison, choosers, None, SAME_SCORES)
        # The scores are those of different sequences if a beam has gone on from another's cache.
        is_explained = culprit.differences or (culprit.b and culprit.b.is_random)
        if not is_explained or any(op and op.site.module for op in (culprit.a, culprit.b)):
            culprit = Culprit(comparison.a.ops[choosers[0]], comparison.b.ops[choosers[1]])
            symptom = "other_choices"
    elif choosers != (NONE, NONE):
        return None  # One run only scores a text that it was given.
    else:
        culprit = Culprit(
            origin_of(comparison.a, calls[0].writer), origin_of(comparison.b, calls[1].writer)
        )
    finding = finding_for(comparison, culprit, (calls[0].site, calls[1].site), Relation())
    finding |= {"step": calls[0].step, "phase": "forward"}
    if not were_chosen:
        start = max(0, position - 2)
        tokens = (text_of(list(map(ord, each.text[start:]))) for each in (a, b))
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
