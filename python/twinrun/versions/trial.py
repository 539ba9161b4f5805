"""One trial's part in comparing two versions, from the first op to the summary for the launcher."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import cast

import torch

from twinrun.versions.boundaries import Boundaries
from twinrun.versions.donor import Donor
from twinrun.versions.gaps import Comparison
from twinrun.versions.grafts import Grafter, Plan
from twinrun.versions.memory import drop_shadows
from twinrun.versions.sequences import Pairing
from twinrun.versions.summary import (
    culprits_among,
    explanation_of,
    own_errors_of,
    parting_of,
    summary_of,
    with_null_for_infinity,
)
from twinrun.versions.token_map import token_map
from twinrun.versions.trace import Json, Kind, Slot, Trace, Values, load, save
from twinrun.versions.tracer import Tracer
from twinrun.versions.twins import find_twins

_MOST_BYTES = 4 << 30
_MOST_OPS = 300_000
_MOST_POSITIONS = 200_000


class Trial:
    """The package's description says what each part is. They meet in `folder`."""

    def __init__(
        self, part: str, folder: Path, own_ops: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._part, self._folder = part, folder
        self._trace = Trace(Values(folder / f"{part}.{os.getpid()}.values"))
        self._room = min(_MOST_BYTES, shutil.disk_usage(folder).free // 4)
        self._weights: dict[str, torch.Tensor] = {}
        self._grafter = None
        if part in ("graft", "prove"):
            self._plan = cast("Plan", load(folder / "plan"))
            slots = set(self._plan.twins) if part == "graft" else self._plan.culprits
            self._grafter = Grafter(self._run_a(), self._trace.calls, self._plan, slots)
        self.tracer = Tracer(self._trace, has_shadows=part in ("record", "graft"))
        self.boundaries = Boundaries(self._trace, self.tracer, self._grafter, own_ops)

    @property
    def is_on(self) -> bool:
        return self.boundaries.is_on

    def add_weight(self, name: str, tensor: torch.Tensor) -> None:
        self.tracer.note_weight(name, tensor)
        if tensor.requires_grad:
            self._weights[name] = tensor

    def check_budget(self) -> None:
        """Call this between two calls of the model."""
        trace = self._trace
        positions = sum(len(call.tokens) for call in trace.calls)
        if (
            trace.values.size > self._room
            or len(trace.ops) > _MOST_OPS
            or positions > _MOST_POSITIONS
        ):
            trace.is_whole = False
            self.finish()

    def finish(self) -> None:
        self.boundaries.is_on = False
        for name, weight in self._weights.items() if self._trace.is_whole else ():
            if weight.is_leaf and weight.grad is not None:
                self.boundaries.add_result(Slot(name, Kind.WEIGHT_GRADIENT), weight.grad)
        self._weights.clear()
        drop_shadows()
        self._trace.values.close()
        if not self._trace.boundaries:
            return  # This process has only started the one that does the work.
        if self._part == "record":
            save(self._trace, self._folder / "run_a")
            summary: Json = {"is_whole": self._trace.is_whole}
        else:
            summary = self._graft(self._grafter) if self._grafter else self._observe()
            self._trace.values.remove()
        (self._folder / f"{self._part}.json").write_text(
            json.dumps(with_null_for_infinity(summary))
        )

    def _run_a(self) -> Trace:
        return cast("Trace", load(self._folder / "run_a"))

    def _observe(self) -> Json:
        a, b = self._run_a(), self._trace
        donor = Donor(a, Pairing(a.calls), b.calls)
        donor.pairing.add_whole_run(b.calls)
        twins = find_twins(donor, b)
        comparison = Comparison(donor, b, twins)
        other_forms = comparison.other_forms()
        comparison.leave_out(other_forms)
        twins = {slot: twin for slot, twin in twins.items() if slot not in other_forms}
        gaps = {each: comparison.final_distance(of_gradients=each) for each in (False, True)}
        parents = [call.parent for call in b.calls]
        by_distance = sorted(comparison.gaps, key=lambda gap: gap.distance)
        distances = {gap.boundary.slot: gap.distance for gap in by_distance}
        save(Plan(donor.pairing, parents, twins, gaps, distances), self._folder / "plan")
        jump = comparison.first_jump(comparison.gaps)
        is_later = min(each.step for each in b.boundaries) > 0
        later = explanation_of(comparison, [jump]) if jump and is_later else {}
        return (
            summary_of(comparison)
            | later
            | {
                "map": token_map(comparison),
                "parting": parting_of(comparison),
                "other_forms": sorted(
                    {slot.name for slot in other_forms if slot.kind is Kind.OUTPUT}
                ),
            }
        )

    def _graft(self, grafter: Grafter) -> Json:
        comparison = Comparison(grafter.donor, self._trace, self._plan.twins)
        if self._part == "prove":
            return self._proof(comparison)
        culprits = culprits_among(comparison, self._plan.distances)
        self._plan.culprits = {gap.boundary.slot for gap in culprits}
        save(self._plan, self._folder / "plan")
        return (
            summary_of(comparison)
            | own_errors_of(comparison, culprits)
            | explanation_of(comparison, culprits)
        )

    def _proof(self, comparison: Comparison) -> Json:
        """A graft in the forward leaves that layer's backward as it is, so only results count."""
        culprits = self._plan.culprits
        of_gradients = all(slot.kind.is_gradient for slot in culprits)
        slots = {gap.boundary.slot for gap in comparison.gaps}
        comparison.leave_out(
            culprits | {slot for slot in slots if slot.kind.is_gradient and not of_gradients}
        )
        return summary_of(comparison) | {
            "parting": parting_of(comparison),
            "proof": {
                "gap_before": self._plan.final_gaps[of_gradients],
                "gap_after": comparison.final_distance(of_gradients=of_gradients),
            },
        }
