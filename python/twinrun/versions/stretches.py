"""Finds the ops in which two runs went apart on their way to one boundary.

From the boundary, it walks back through each run's ops for as long as their results have no match
in the other run. What it passes is that run's *stretch*. The two may have no op in common.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable

from twinrun.versions.schemas import only_moves_values
from twinrun.versions.sketches import are_near, share_rows
from twinrun.versions.trace import NONE, Op, Trace, Weight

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


def find_stretches(
    traces: tuple[Trace, Trace],
    starts: tuple[int, int],
    agreeing: tuple[set[int], set[int]],
    tolerance: float,
    *,
    are_alike: bool,
) -> tuple[list[Op], list[Op]]:
    """`agreeing` has each run's ops whose results are boundaries that the other run has too."""
    for run in (0, 1):
        agreeing[run].update(_equal_weights(traces[run], traces[1 - run]))
    reached = [_walk_back(traces[run], starts[run], agreeing[run].__contains__) for run in (0, 1)]

    def stretch_of(run: int) -> list[Op]:
        own, other = traces[run], traces[1 - run]
        by_width = defaultdict(list)
        for number in set.union(*reached[1 - run]):
            if (op := other.ops[number]).sketch:
                by_width[op.shape[-1:], op.is_from_input].append(other.values.load(op.sketch))

        def has_match(number: int) -> bool:
            op = own.ops[number]
            if number in agreeing[run] or op.sketch is None:
                return number in agreeing[run]
            sketch = own.values.load(op.sketch)
            if are_alike:
                alike = (
                    each
                    for each in by_width[op.shape[-1:], op.is_from_input]
                    if each.shape == sketch.shape
                )
                return any(are_near(each, sketch, tolerance) for each in alike)
            return any(
                share_rows(each, sketch, tolerance)
                for each in by_width[op.shape[-1:], op.is_from_input]
            )

        return [own.ops[number] for number in sorted(_walk_back(own, starts[run], has_match)[0])]

    of_a, of_b = stretch_of(0), stretch_of(1)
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


def _arranges(op: Op) -> bool:
    return op.is_view or only_moves_values(op.name)
