"""Says which of run A's values a boundary of run B is to be overwritten with."""

from __future__ import annotations

from dataclasses import dataclass, field

import torch

from twinrun.versions.donor import Donor
from twinrun.versions.sequences import Pairing
from twinrun.versions.trace import NONE, Boundary, Call, Slot, Trace


@dataclass
class Plan:
    """What the earlier trials of run B have found out for the later ones."""

    pairing: Pairing
    parents: list[int]  # A call shows only in its middle whether it continues another.
    twins: dict[Slot, Slot]  # For run B's slots, run A's.
    final_gaps: dict[bool, float]  # Without grafts, of the gradients (True) and of the results.
    distances: dict[Slot, float]  # The largest of each slot, also without grafts.
    culprits: set[Slot] = field(default_factory=set)  # They add more than rounding.


class Grafter:
    def __init__(self, a: Trace, calls_of_b: list[Call], plan: Plan, slots: set[Slot]) -> None:
        self.donor = Donor(a, plan.pairing.for_another_trial(), calls_of_b)
        self._plan = plan
        self._slots = slots

    def begin_call(self, call: Call) -> None:
        parents = self._plan.parents
        call.parent = parents[call.number] if call.number < len(parents) else NONE
        self.donor.pairing.add(call)

    def values_for(self, boundary: Boundary) -> tuple[torch.Tensor, torch.Tensor] | None:
        """The numbers of some of its rows, and their values in run A."""
        if boundary.slot not in self._slots:
            return None
        paired = self.donor.rows_for(boundary, self._plan.twins[boundary.slot])
        return (torch.tensor(paired.own_rows), self.donor.values_of(paired)) if paired else None
