"""Names a plain relation between run A's values and run B's, if there is one."""

from __future__ import annotations

from typing import NamedTuple

import torch

_FEWEST_VALUES = 3


class Relation(NamedTuple):
    kind: str = "none"  # As `Relation` in core/analysis/finding.h names them.
    amount: float = 0


def _share_equal(a: torch.Tensor, b: torch.Tensor) -> float:
    return float(torch.isclose(a, b, rtol=1e-4).double().mean())


def relation_of(a: torch.Tensor, b: torch.Tensor, tolerance: float = 1e-3) -> Relation:
    """Takes two matrices of one shape. A relation must explain all but `tolerance` of their gap."""
    a, b = a.double(), b.double()
    allowed = tolerance * (b - a).norm()
    if a.numel() < _FEWEST_VALUES or not 0 < allowed < torch.inf:
        return Relation()

    def fits(guess: torch.Tensor, wanted: torch.Tensor = b) -> bool:
        return bool((guess - wanted).norm() <= allowed)

    if fits(a + (offset := (b - a).mean())):
        return Relation("offset", offset.item())
    if fits(a * (factor := (a * b).sum() / (a * a).sum())):
        return Relation("factor", factor.item())
    for axis in (0, 1):
        for by in (1, -1) if a.shape[axis] >= _FEWEST_VALUES else ():
            rest = a.shape[axis] - 1
            moved, wanted = a.narrow(axis, max(-by, 0), rest), b.narrow(axis, max(by, 0), rest)
            # In flattened sequences, the last element of each has no neighbour to come from.
            if _share_equal(moved, wanted) > max(0.75, 0.5 + _share_equal(a, b)):
                return Relation("shift", by)
    if fits(a.flatten().sort().values, b.flatten().sort().values):
        return Relation("permutation")
    if min(a.shape) > 1 and fits(a + (b - a).mean(0)):
        return Relation("offset_by_feature")
    factors = ((a * b).sum(1) / (a * a).sum(1)).nan_to_num(0)
    return (
        Relation("factor_by_row") if min(a.shape) > 1 and fits(a * factors[:, None]) else Relation()
    )
