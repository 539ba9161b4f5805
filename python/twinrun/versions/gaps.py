"""Measures how far each of run B's boundaries is from its twin, and what rounding explains."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import eq
from statistics import median

import torch

from twinrun.versions.donor import Donor, PairedRows, errors_in
from twinrun.versions.results import pair_results
from twinrun.versions.sketches import is_masked
from twinrun.versions.trace import NONE, Boundary, Kind, Slot, Trace
from twinrun.versions.twins import pair_names

FLOORS_ALLOWED = 8  # As in core/trace/floors.h.
_EPSILON = torch.finfo(torch.float32).eps
_FAR_APART = 1e-3
_UNRELATED = 0.4
_SCALED = (Kind.LOSS, Kind.INPUT_GRADIENT, Kind.OUTPUT_GRADIENT)
_MOST_TELLING_LIMIT = 0.5


@dataclass(slots=True)
class Gap:
    boundary: Boundary
    paired: PairedRows
    # These three have a norm for each paired row.
    apart: torch.Tensor
    sizes: torch.Tensor
    errors: torch.Tensor
    distance: float  # Relative and of all rows together, as is the floor.
    floor: float

    @property
    def is_beyond(self) -> bool:
        return self.distance > FLOORS_ALLOWED * self.floor

    @property
    def has_power(self) -> bool:
        return FLOORS_ALLOWED * self.floor < _MOST_TELLING_LIMIT

    @property
    def is_final(self) -> bool:
        kind = self.boundary.slot.kind
        return self.boundary.call == NONE or (self.boundary.is_outermost and kind is Kind.OUTPUT)

    def rows_beyond(self) -> list[int]:
        """Indices into the paired rows, earliest position first. If none is, the furthest."""
        beyond = self.apart > FLOORS_ALLOWED * (self.errors + _EPSILON * self.sizes)
        rows: list[int] = beyond.nonzero().flatten().tolist() or [int(self.apart.argmax())]
        return sorted(rows, key=self.paired.own_rows.__getitem__)

    def by_twin(self) -> Iterator[Gap]:
        """One for each of run A's calls, where one call of run B has the positions of many."""
        start = 0
        for part in self.paired.parts:
            rows = slice(start, start := start + len(part[1]))
            paired = PairedRows(self.paired.own_rows[rows], [part])
            yield _gap_of(
                self.boundary, paired, self.apart[rows], self.sizes[rows], self.errors[rows]
            )

    def boundaries_of(self, run: int) -> list[Boundary]:
        return [self.boundary] if run == 1 else [other for other, _ in self.paired.parts]

    def twin_of(self, paired_row: int) -> Boundary:
        return [other for other, rows in self.paired.parts for _ in rows][paired_row]


def _measure(donor: Donor, b: Trace, boundary: Boundary, paired: PairedRows) -> Gap:
    of_a, of_b = donor.values_of(paired), b.values.load(boundary.values)[paired.own_rows]
    if not (of_a.is_floating_point() and of_b.is_floating_point()):
        of_a, of_b = of_a.double(), of_b.double()
    elif (masked := is_masked(of_a)) is not None and (in_b := is_masked(of_b)) is not None:
        of_a, of_b = (each.masked_fill(masked & in_b, 0) for each in (of_a, of_b))
    norms = [
        torch.linalg.vector_norm(each, dim=1, dtype=torch.float64)
        for each in (of_a - of_b, of_a, of_b)
    ]
    if not norms[0].isfinite().all():
        # An infinity in both runs is a mask. In one run alone it is as far off as can be.
        is_alone = (of_a != of_b) & ~(of_a.isnan() & of_b.isnan()) & ~(of_a - of_b).isfinite()
        norms = [
            each.double().nan_to_num(0, 0, 0).norm(dim=1) for each in (of_a - of_b, of_a, of_b)
        ]
        norms[0][is_alone.any(1)] = torch.inf
    apart, sizes = norms[0], torch.maximum(norms[1], norms[2])
    errors = donor.errors_of(paired) + errors_in(b, boundary)[paired.own_rows]
    return _gap_of(boundary, paired, apart, sizes, errors)


def _gap_of(boundary: Boundary, paired: PairedRows, *of_rows: torch.Tensor) -> Gap:
    apart, size, error = (each.norm().item() for each in of_rows)
    size = max(size, torch.finfo(torch.float32).tiny)
    return Gap(
        boundary, paired, of_rows[0], of_rows[1], of_rows[2], apart / size, error / size + _EPSILON
    )


class Comparison:
    def __init__(self, donor: Donor, b: Trace, twins: dict[Slot, Slot]) -> None:
        self.donor, self.a, self.b = donor, donor.trace, b
        pairing = donor.pairing
        matches = [(call, each) for call, found in enumerate(pairing.matches) for each in found]
        self.paired_cells = (
            {(each.call, cell) for _, each in matches for cell in each.cells.values()},
            {(call, cell) for call, each in matches for cell in each.cells},
        )
        self.positions = tuple(sum(sum(call.is_real) for call in run.calls) for run in (self.a, b))
        self.are_alike = len(self.a.calls) == len(b.calls) and all(
            donor.has_equal_batch(call, call) for call in range(len(b.calls))
        )
        self.weight_names = pair_names(self.a.weights, b.weights)
        self.has_all_positions = tuple(map(eq, map(len, self.paired_cells), self.positions))
        results = pair_results(
            self.a,
            b,
            self.weight_names,
            have_equal_batches=self.are_alike,
            have_equal_positions=all(self.has_all_positions),
        )
        self.gaps: list[Gap] = []
        for number, boundary in enumerate(b.boundaries):
            paired = None
            if boundary.slot in twins:
                paired = donor.rows_for(boundary, twins[boundary.slot])
            elif number in results:
                paired = PairedRows([0], [(results[number], [0])])
            if paired:
                self.gaps.append(_measure(donor, b, boundary, paired))
        read_outs = [gap for gap in self.gaps if gap.boundary.slot.kind is Kind.READ_OUT]
        self.read_outs_agree = bool(read_outs) and not any(gap.is_beyond for gap in read_outs)
        if not any(self.has_all_positions) and not self.read_outs_agree:
            self.leave_out({gap.boundary.slot for gap in read_outs})  # They are of other inputs.
        if self._has_a_loss_scale():
            self.leave_out(
                {gap.boundary.slot for gap in self.gaps if gap.boundary.slot.kind in _SCALED}
            )

    def _has_a_loss_scale(self) -> bool:
        """Whether one run scales its loss, and takes that out of the weights' gradients again."""
        losses, gradients = (
            [gap.distance for gap in self.gaps if gap.boundary.slot.kind is kind]
            for kind in (Kind.LOSS, Kind.WEIGHT_GRADIENT)
        )
        return bool(losses and gradients) and min(losses) > _UNRELATED > median(gradients)

    def final_distance(self, *, of_gradients: bool = False) -> float:
        """The largest gap of the models' outputs and what is read out, or of the gradients."""
        finals = (gap for gap in self.gaps if gap.is_final and gap.has_power)
        return max(
            (gap.distance for gap in finals if gap.boundary.slot.kind.is_gradient == of_gradients),
            default=0,
        )

    @staticmethod
    def first_jump(gaps: list[Gap]) -> Gap | None:
        """Without grafts: the first boundary that is much further off than all before it."""
        so_far = 0.0
        for gap in gaps:
            if gap.distance > FLOORS_ALLOWED * (gap.floor + so_far):
                return gap
            so_far = max(so_far, gap.distance if gap.has_power else 0)
        return None

    def leave_out(self, slots: set[Slot]) -> None:
        self.gaps = [gap for gap in self.gaps if gap.boundary.slot not in slots]

    def other_forms(self) -> set[Slot]:
        """Slots that are far from their twins, although what is computed from them agrees.

        They hold the same thing in another form: permuted heads, or rotations by other angles.
        """
        closest = {
            (run, of_gradients): self._closest_dependents(run, of_gradients=of_gradients)
            for run in (0, 1)
            for of_gradients in (False, True)
        }
        found = set()
        level = 0.0  # How far apart the runs are by then, as behind a bug.
        for gap in self.gaps:
            is_gradient = gap.boundary.slot.kind.is_gradient
            # Both runs are asked, since one may pass on a tensor that is right for another use.
            later = max(
                closest[run, is_gradient][each.writer]
                for run in (0, 1)
                for each in gap.boundaries_of(run)
            )
            is_refuted = gap.distance > max(_FAR_APART, 1000 * later)
            # Behind a bug nothing agrees. But another form stands out, and then goes away again.
            stands_out = gap.distance > max(_UNRELATED, 4 * level) and later < 2 * level
            if gap.distance < torch.inf and (is_refuted or stands_out):
                found.add(gap.boundary.slot)
            else:
                level = gap.distance
        return found

    def _closest_dependents(self, run: int, *, of_gradients: bool) -> dict[int, float]:
        """For each op, the smallest distance of a boundary that is computed from its result."""
        gaps = [gap for gap in self.gaps if gap.boundary.slot.kind.is_gradient == of_gradients]
        # One printed row may agree while the others do not, so the read-outs count as one.
        of_read_outs = max(
            (gap.distance for gap in gaps if gap.boundary.slot.kind is Kind.READ_OUT), default=0
        )
        closest: dict[int, float] = defaultdict(lambda: torch.inf)
        for gap in gaps:
            boundary = gap.boundary
            has_all_rows = boundary.is_outermost or not boundary.has_picked_rows
            if has_all_rows and boundary.values.dtype.is_floating_point and gap.sizes.any():
                distance = of_read_outs if boundary.slot.kind is Kind.READ_OUT else gap.distance
                for each in gap.boundaries_of(run):
                    closest[each.writer] = min(closest[each.writer], distance)
        for number, op in reversed(list(enumerate((self.a, self.b)[run].ops))):
            # A foreach op has one result for each input, and those are independent of each other.
            for operand in op.operands if number in closest and "_foreach_" not in op.name else ():
                if operand.dtype.is_floating_point:
                    closest[operand.writer] = min(closest[operand.writer], closest[number])
        closest[NONE] = torch.inf
        return closest
