"""Pairs the boundaries that belong to no call: read-outs, losses and the weights' gradients."""

from __future__ import annotations

from collections import defaultdict

import torch

from twinrun.versions.sketches import are_near
from twinrun.versions.trace import NONE, Boundary, Kind, Slot, Trace

_SAME_WEIGHT = 0.02
_SAME_NUMBER = 1e-4
# The probabilities that a token is drawn from count as a read-out, though nothing is printed.
CHANCES = Slot("read-out::multinomial", Kind.READ_OUT)


def _trains(run: Trace) -> bool:
    return any(each.slot.kind is Kind.LOSS for each in run.boundaries)


def pair_results(
    a: Trace,
    b: Trace,
    weight_names: dict[str, str],
    *,
    have_equal_batches: bool,
    have_equal_positions: bool,
) -> dict[int, Boundary]:
    """For the numbers of run B's boundaries, run A's. Each run must have as many, of each size."""
    # The loss of a micro-batch is not that of the batch, whether it is printed or not.
    are_parts = not have_equal_batches and _trains(a) and _trains(b)

    def twin_of(slot: Slot) -> Slot | None:
        if slot.kind is not Kind.WEIGHT_GRADIENT:
            return None if are_parts else slot
        if (name := weight_names.get(slot.name)) is None or not have_equal_positions:
            return None
        of_a, of_b = a.weights[name], b.weights[slot.name]
        is_laid_out_alike = of_a.shape == of_b.shape and are_near(
            a.values.load(of_a.sample), b.values.load(of_b.sample), _SAME_WEIGHT
        )
        return slot._replace(name=name) if is_laid_out_alike else None

    in_a: dict[Slot, list[Boundary]] = defaultdict(list)
    in_b: dict[Slot, list[int]] = defaultdict(list)
    for boundary in a.boundaries:
        if boundary.call == NONE:
            in_a[boundary.slot].append(boundary)
    for number, boundary in enumerate(b.boundaries):
        if boundary.call == NONE and (twin := twin_of(boundary.slot)):
            in_b[twin].append(number)
    return {
        number: twin
        for slot, numbers in in_b.items()
        if [b.boundaries[each].values.shape for each in numbers]
        == [each.values.shape for each in in_a[slot]]
        for number, twin in zip(numbers, in_a[slot], strict=True)
    }


def _read_out(run: Trace, *, fractions: bool) -> torch.Tensor:
    """All such numbers that the run has taken out of PyTorch, in whatever way and shape."""
    parts = [
        run.values.load(each.values).flatten().double()
        for each in run.boundaries
        if each.slot.kind is Kind.READ_OUT
        and each.slot != CHANCES
        and each.values.dtype is not torch.bool
        and each.values.dtype.is_floating_point == fractions
    ]
    return torch.cat([*parts, torch.empty(0, dtype=torch.float64, device="cpu")]).nan_to_num()


def _are_among(few: torch.Tensor, many: torch.Tensor) -> bool:
    ordered = many.sort().values
    after = torch.searchsorted(ordered, few).clamp(max=len(many) - 1)
    nearest = torch.minimum((ordered[after] - few).abs(), (ordered[after - 1] - few).abs())
    return bool((nearest <= _SAME_NUMBER * few.abs().clamp(min=0.1)).all())


def have_other_results(a: Trace, b: Trace, *, have_equal_positions: bool) -> bool:
    """For results that are read out in other pieces. One run may have more, as for more rows."""
    few, many = sorted((_read_out(run, fractions=True) for run in (a, b)), key=len)
    if len(few) and not _are_among(few, many):
        return True
    few, many = sorted((_read_out(run, fractions=False) for run in (a, b)), key=len)
    if len(few) and have_equal_positions:  # Zeros may be padding.
        return not torch.equal(*(each[each != 0].sort().values for each in (few, many)))
    return bool(len(few)) and not _are_among(few, many)
