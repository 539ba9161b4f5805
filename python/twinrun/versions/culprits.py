"""Picks the op in each run's stretch that is to blame, and says what differs between the two."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher

import torch

from twinrun.versions.differences import (
    Culprit,
    Difference,
    are_equal,
    computes,
    text_of,
    texts_from_first_difference,
    title_of,
)
from twinrun.versions.gaps import Comparison
from twinrun.versions.relations import Relation, relation_of
from twinrun.versions.sketches import are_near
from twinrun.versions.spellings import (
    candidate_lines,
    spelled,
    with_further_ops,
    with_other_constants,
)
from twinrun.versions.trace import NONE, Op, Operand, Trace, Weight

# They follow from the shapes, or from how a result is used, and say nothing about its values.
_INCIDENTAL = (
    "size",
    "shape",
    "stride",
    "sizes",
    "dtype",
    "keepdim",
    "output_mask",
    "max_q",
    "max_k",
)


class CulpritFinder:
    def __init__(self, comparison: Comparison, tolerance: float) -> None:
        self._comparison = comparison
        self._tolerance = tolerance

    def find(self, of_a: list[Op], of_b: list[Op]) -> Culprit:
        """An op with something that differs is a better answer than the first of a stretch."""
        first = Culprit(_first_of(of_a, of_b), _first_of(of_b, of_a))
        pairs = list(_aligned(of_a, of_b))
        if first.a and first.b and first.a.name == first.b.name:
            pairs.insert(0, (first.a, first.b))
        attentions = [next((op for op in each if op.attended), None) for each in (of_a, of_b)]
        for a, b in pairs:
            if a.attended and b.attended and (masks := self._masks(a, b, (of_a, of_b))):
                return masks
            if differences := [*self._arguments(a, b), *self._operands(a, b)]:
                return Culprit(a, b, differences)
        draws = [bool(op and op.is_random and op.call != NONE) for op in (first.a, first.b)]
        if first.a and first.b and draws[0] != draws[1]:
            texts = (spelled(op) if op.is_random else "none" for op in (first.a, first.b))
            first.differences.append(Difference("random draws", next(texts), next(texts), "draws"))
        if any(draws) or (first.b and first.b.is_random):
            return first
        explained = self._masks(attentions[0], attentions[1], (of_a, of_b))
        if explained := explained or with_other_constants(of_a, of_b):
            return explained
        guess = with_further_ops(of_a, of_b, on_the_input=True)
        on_input = [[op.name for op in each if op.is_from_input] for each in (of_a, of_b)]
        # Tables are made in many ways, so they count only where nothing else differs.
        if on_input[0] == on_input[1] and (self._comparison.are_alike or not on_input[0]):
            guess = with_further_ops(of_a, of_b, on_the_input=False)
        guess = guess or first
        guess.candidates = candidate_lines(of_a, of_b)
        return guess

    def _masks(
        self, a: Op | None, b: Op | None, stretches: tuple[list[Op], list[Op]]
    ) -> Culprit | None:
        if not (a and b and a.attended and b.attended):
            return None
        of_a, of_b = (
            _with_its_mask(a.attended, stretches[0]),
            _with_its_mask(b.attended, stretches[1]),
        )
        differences = list(self._indices((a, b), (of_a, of_b)))
        for each in differences:
            each.kind = "mask"
        return Culprit(a, b, [*differences, *self._arguments(a, b)]) if differences else None

    def _arguments(self, a: Op, b: Op) -> Iterator[Difference]:
        for name, value in b.arguments.items():
            other = a.arguments.get(name, value)
            is_incidental = name in _INCIDENTAL or (a.shape != b.shape and b.is_view)
            if not self._comparison.are_alike:  # Lengths, ranges and causal masks then differ too.
                is_incidental |= isinstance(value, list) or name in ("is_causal", "start", "end")
            is_a_tensor_there = value is None or other is None
            is_incidental |= is_a_tensor_there and name == "dim" and a.shape != b.shape
            if not (
                is_incidental or are_equal(other, value) or (is_a_tensor_there and "mask" in name)
            ):
                yield Difference(title_of(b, name), text_of(other), text_of(value))

    def _operands(self, a: Op, b: Op) -> Iterator[Difference]:
        for of_a, of_b in zip(a.operands, b.operands, strict=False):
            if of_a.name != of_b.name:
                continue
            if of_a.weight and of_b.weight:
                yield from self._weights(of_a.weight, of_b.weight)
            elif not a.attended:
                yield from self._indices((a, b), (of_a, of_b))

    def _weights(self, a: Weight, b: Weight) -> Iterator[Difference]:
        comparison = self._comparison
        # A merged or fused weight is not meant to equal the one that stands in its place.
        is_renamed = len(comparison.a.weights) == len(comparison.b.weights)
        if a.shape != b.shape or not (is_renamed or comparison.weight_names.get(b.name) == a.name):
            return
        of_a, of_b = comparison.a.values.load(a.sample), comparison.b.values.load(b.sample)
        has_same_values = all(map(are_equal, a.moments, b.moments))
        if has_same_values and are_near(of_a, of_b, self._tolerance):
            return
        if not has_same_values and are_near(of_a, of_b, 1e-6):
            texts = (f"a norm of {each.moments[1]:.7g}" for each in (a, b))
            yield Difference(
                b.name, next(texts), next(texts), "weight", writers=(a.writer, b.writer)
            )
            return
        relation = (
            Relation("permutation") if has_same_values else relation_of(of_a[None], of_b[None])
        )
        yield Difference(
            b.name,
            *texts_from_first_difference(of_a, of_b),
            "weight",
            relation,
            (a.writer, b.writer),
        )

    def _indices(
        self, ops: tuple[Op, Op], operands: tuple[Operand, Operand]
    ) -> Iterator[Difference]:
        comparison = self._comparison
        of_a, of_b = (each.whole_numbers for each in operands)
        if of_a is None or of_b is None:
            return
        a, b = comparison.a.values.load(of_a), comparison.b.values.load(of_b)
        grids = _on_grid(comparison.a, ops[0], a), _on_grid(comparison.b, ops[1], b)
        if grids[0] is not None and grids[1] is not None:
            matches = comparison.donor.pairing.matches[ops[1].call]
            cells = (each.cells for each in matches if each.call == ops[0].call)
            pairs = ((grids[0][list(each.values())], grids[1][list(each)]) for each in cells)
            a, b = next((pair for pair in pairs if not torch.equal(*pair)), (a, a))
        elif not comparison.are_alike:
            return
        if a.shape == b.shape and _was_chosen(comparison.b, operands[1]) and a.ndim > 0:
            a, b = a.sort().values, b.sort().values  # The order of a top k is of no account.
        if a.shape == b.shape and not bool((a == b).all()):
            if (row := _first_differing_row(a, b)) is not None:
                a, b = a.flatten(0, -2)[row], b.flatten(0, -2)[row]
            name = "indices" if operands[1].name == "self" else operands[1].name
            relation = relation_of(a.reshape(1, -1), b.reshape(1, -1))
            writers = operands[0].writer, operands[1].writer
            yield Difference(name, *texts_from_first_difference(a, b), "index", relation, writers)


def _with_its_mask(attended: Operand, stretch: list[Op]) -> Operand:
    """Plain attention applies its mask in an op before the softmax."""
    if attended.writer != NONE:
        return attended
    masks = [
        each.writer
        for op in stretch
        if op.is_from_input
        and op.name
        in ("aten::add", "aten::add_", "aten::masked_fill", "aten::masked_fill_", "aten::where")
        for each in op.operands
        if each.name in ("other", "mask", "condition")
    ]
    return attended._replace(writer=masks[-1] if masks else NONE)


def _was_chosen(trace: Trace, indices: Operand) -> bool:
    return indices.writer != NONE and trace.ops[indices.writer].name == "aten::topk"


def _first_differing_row(a: torch.Tensor, b: torch.Tensor) -> int | None:
    return int((a != b).flatten(0, -2).any(1).byte().argmax()) if a.ndim > 1 else None


def _on_grid(trace: Trace, op: Op, numbers: torch.Tensor) -> torch.Tensor | None:
    """One number for each cell of the op's call, if that is what the tensor holds."""
    if op.call == NONE:
        return None
    call = trace.calls[op.call]
    fits = numbers.squeeze().shape in (
        torch.empty(rows, call.length, device="meta").squeeze().shape for rows in (1, call.rows)
    )
    return numbers.reshape(-1, call.length).expand(call.rows, -1).flatten() if fits else None


def _first_of(stretch: list[Op], other: list[Op]) -> Op | None:
    """Masks and tables are spelled in many ways, so an op on the input is a better answer."""
    names = {op.name for op in other}

    def fitness(op: Op) -> tuple[bool, ...]:
        draws_in_a_call = op.is_random and op.call != NONE
        does_compute = computes(op)
        return (
            draws_in_a_call,
            does_compute and op.is_from_input,
            does_compute,
            does_compute or op.name not in names,
        )

    return max(stretch, key=fitness, default=None)


def _aligned(of_a: list[Op], of_b: list[Op]) -> Iterator[tuple[Op, Op]]:
    """Ops of one name in the same order. Views come last, as most of those only restate a shape."""
    for are_views in (False, True):
        a, b = ([op for op in each if op.is_view == are_views] for each in (of_a, of_b))
        matcher = SequenceMatcher(
            None, [op.name for op in a], [op.name for op in b], autojunk=False
        )
        if are_views and [op.name for op in of_a] != [op.name for op in of_b]:
            return
        for block in matcher.get_matching_blocks():
            yield from zip(a[block.a : block.a + block.size], b[block.b :], strict=False)
