"""Compares two stretches that do not have the same ops, by their constants and their names."""

from __future__ import annotations

import math
from difflib import SequenceMatcher
from typing import NamedTuple

from twinrun.versions.differences import (
    VALUES_SHOWN,
    Culprit,
    Difference,
    are_equal,
    computes,
    text_of,
    title_of,
)
from twinrun.versions.trace import NONE, Op

_LARGEST_CONSTANT = 1e4  # Larger ones stand for an infinity in a mask.


class _Constant(NamedTuple):
    op: Op
    name: str
    value: float


def _constants_in(stretch: list[Op]) -> list[_Constant]:
    return [
        _Constant(op, name, float(value))
        for op in stretch
        for name, value in op.arguments.items()
        if isinstance(value, (int, float))
        and (op.call != NONE or not op.is_random)  # Not the ranges of initial weights.
        and (isinstance(value, float) or name in ("other", "exponent"))
        and abs(value) not in (0, 1)
        and abs(value) < _LARGEST_CONSTANT
    ]


def with_other_constants(of_a: list[Op], of_b: list[Op]) -> Culprit | None:
    """For stretches that are spelled differently, where each has a number that the other lacks."""

    def lone(own: list[_Constant], other: list[_Constant]) -> list[_Constant]:
        forms = [form for *_, each in other for form in (each, 1 / each, each**2, abs(each) ** 0.5)]
        return [each for each in own if not any(are_equal(each.value, form) for form in forms)]

    in_a, in_b = _constants_in(of_a), _constants_in(of_b)
    pairs = [
        (a, b)
        for a in lone(in_a, in_b)
        for b in lone(in_b, in_a)
        if a.op.is_from_input == b.op.is_from_input
    ]
    if not pairs:
        return None
    a, b = min(pairs, key=lambda pair: abs(math.log(abs(pair[0].value / pair[1].value))))
    name = title_of(b.op, b.name) if a.name == "other" else a.name
    return Culprit(a.op, b.op, [Difference(name, text_of(a.value), text_of(b.value), "constant")])


def with_further_ops(of_a: list[Op], of_b: list[Op], *, on_the_input: bool) -> Culprit | None:
    """For stretches that are the same, except that one of them has some ops more."""
    a, b = (
        [op for op in each if computes(op) and op.is_from_input == on_the_input]
        for each in (of_a, of_b)
    )
    # A run may repeat its ops for each token or sample, so each line's op counts once.
    a, b = (
        list({(op.name, op.site.source): op for op in each[::-1]}.values())[::-1] for each in (a, b)
    )
    names_a, names_b = ([op.name.rstrip("_") for op in each] for each in (a, b))
    changes = [
        each
        for each in SequenceMatcher(None, names_a, names_b, autojunk=False).get_opcodes()
        if each[0] != "equal"
    ]
    if not changes or changes[0][0] == "replace" or not b:
        return None
    _, start_a, end_a, start_b, end_b = changes[0]
    if any(each.weight for op in a[start_a:end_a] + b[start_b:end_b] for each in op.operands):
        return None  # The other run may have merged those weights into its own.
    texts = (
        ", ".join(map(spelled, ops[:VALUES_SHOWN])) or "none"
        for ops in (a[start_a:end_a], b[start_b:end_b])
    )
    difference = Difference("further ops", next(texts), next(texts), "ops")
    in_a = a[min(start_a, len(a) - 1)] if a else next(iter(of_a), None)
    return Culprit(in_a, b[min(start_b, len(b) - 1)], [difference])


def candidate_lines(of_a: list[Op], of_b: list[Op]) -> list[str]:
    """Between two spellings, a result that run A lacks need not be wrong. Any line may be."""
    a, b = ([op for op in each if not op.is_view] for each in (of_a, of_b))
    # The code that both share from there on only passes the error along.
    while a and b and a[-1].name == b[-1].name and a[-1].site.source == b[-1].site.source:
        a.pop(), b.pop()
    if [op.name for op in a] == [op.name for op in b]:
        return []
    in_a_call = [op for op in b if op.call != NONE]
    lines = list(dict.fromkeys(op.site.source for op in in_a_call or b))
    return lines if len(lines) > 1 else []


def spelled(op: Op) -> str:
    """As in "div(0.7)"."""
    constants = ", ".join(text_of(each.value) for each in _constants_in([op]))
    return op.name.removeprefix("aten::").strip("_") + (f"({constants})" if constants else "")
