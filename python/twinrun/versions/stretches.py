"""Finds the ops in which two runs went apart on their way to one boundary.

From the boundary, it walks back through each run's ops for as long as their results have no match
in the other run. What it passes is that run's *stretch*. The two may have no op in common.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple

import torch

from twinrun.versions.schemas import only_moves_values
from twinrun.versions.sketches import are_near, share_rows
from twinrun.versions.trace import NONE, Op, Stored, Trace, Weight

_MOST_OPS = 400


def _walk_back(
    trace: Trace, start: int, ends_at: Callable[[int], bool]
) -> tuple[set[int], set[int]]:
    """Returns the ops that it has passed, and those at which it has ended."""
    passed: set[int] = set()
    ends: set[int] = set()
    waiting = deque([start])
    while waiting and len(passed) < _MOST_OPS:
        number = waiting.popleft()
        if number == NONE or number in passed or number in ends:
            continue
        op = trace.ops[number]
        # The backward reads what the forward has saved, and two forwards save different things.
        is_saved = trace.ops[start].is_backward and not op.is_backward and bool(op.site.module)
        if is_saved or ends_at(number):
            ends.add(number)
            continue
        passed.add(number)
        # Indices are compared where they are used. Following them would lead to earlier tokens.
        waiting += (
            each.writer
            for each in op.operands
            if each.dtype.is_floating_point or not op.has_fractions
        )
    return passed, ends


def _equal_weights(own: Trace, other: Trace) -> set[int]:
    """The ops that wrote the weights which the other run has too, under any name."""

    def key_of(trace: Trace, weight: Weight) -> tuple[object, ...]:
        return weight.moments, *trace.values.load(weight.sample)[:4].tolist()

    known = {key_of(other, each) for each in other.weights.values()}
    return {each.writer for each in own.weights.values() if key_of(own, each) in known}


class End(NamedTuple):
    """Where one run's walk begins."""

    op: int
    agreeing: set[int]  # The ops whose results are boundaries that the other run has too.
    call: int = NONE  # With the cell, the first position that differs.
    cell: int = 0


class _Result(NamedTuple):
    sketch: torch.Tensor
    at_cell: torch.Tensor | None  # The rows that belong to the first position that differs.


def _result_of(trace: Trace, op: Op, sketch: Stored, end: End) -> _Result:
    rows = trace.values.load(sketch)
    axes = op.shape[:-1]
    if end.call == NONE or op.call != end.call or len(rows) != math.prod(axes) or not axes:
        return _Result(rows, None)
    call = trace.calls[op.call]
    row, position = divmod(end.cell, call.length)
    arranged, at_cell = rows.view(*axes, -1), None
    if axes[0] == call.rows and axes[1:].count(call.length) == 1:
        at_cell = arranged[row].select(axes[1:].index(call.length), position)
    elif axes[0] == call.rows * call.length:
        at_cell = arranged[end.cell]
    return _Result(rows, None if at_cell is None else at_cell.reshape(-1, rows.shape[1]))


def _match(own: _Result, other: _Result, tolerance: float, *, are_alike: bool) -> bool:
    if are_alike:
        return own.sketch.shape == other.sketch.shape and are_near(
            own.sketch, other.sketch, tolerance
        )
    if own.at_cell is not None and other.at_cell is not None:
        # The rows of one position are its heads or groups, and their order matters.
        return own.at_cell.shape == other.at_cell.shape and are_near(
            own.at_cell, other.at_cell, tolerance
        )
    if own.at_cell is not None:
        return len(own.at_cell) <= len(other.sketch) and share_rows(
            own.at_cell, other.sketch, tolerance
        )
    return share_rows(own.sketch, other.sketch, tolerance)


def find_stretches(
    traces: tuple[Trace, Trace], ends: tuple[End, End], tolerance: float, *, are_alike: bool
) -> tuple[list[Op], list[Op]]:
    agreeing = [ends[run].agreeing | _equal_weights(traces[run], traces[1 - run]) for run in (0, 1)]
    reached = [_walk_back(traces[run], ends[run].op, agreeing[run].__contains__) for run in (0, 1)]

    def stretch_of(run: int) -> list[Op]:
        own, other = traces[run], traces[1 - run]
        of_other = defaultdict(list)
        for number in set.union(*reached[1 - run]):
            if (op := other.ops[number]).sketch:
                of_other[op.shape[-1:], op.is_from_input].append(
                    _result_of(other, op, op.sketch, ends[1 - run])
                )

        def has_match(number: int) -> bool:
            op = own.ops[number]
            if number in agreeing[run] or op.sketch is None:
                return number in agreeing[run]
            result = _result_of(own, op, op.sketch, ends[run])
            candidates = of_other[op.shape[-1:], op.is_from_input]
            return any(_match(result, each, tolerance, are_alike=are_alike) for each in candidates)

        return [own.ops[number] for number in sorted(_walk_back(own, ends[run].op, has_match)[0])]

    of_a, of_b = stretch_of(0), stretch_of(1)
    if any(op.attended for op in of_a + of_b):
        # A token that attends to one key gets that key's values, which the other run has too.
        of_a, of_b = (
            own
            if any(op.attended for op in own)
            else _attentions(traces[run], reached[run][0]) + own
            for run, own in enumerate((of_a, of_b))
        )
    if of_a or of_b:
        return of_a, of_b
    # Both have the same rows, and pick or order them differently.
    of_a, of_b = (
        [
            traces[run].ops[number]
            for number in sorted(reached[run][0])
            if _arranges(traces[run].ops[number])
        ]
        for run in (0, 1)
    )
    return of_a, of_b


def _attentions(trace: Trace, numbers: set[int]) -> list[Op]:
    return [trace.ops[number] for number in sorted(numbers) if trace.ops[number].attended]


def _arranges(op: Op) -> bool:
    return op.is_view or only_moves_values(op.name)
