"""A few projections of each row of a tensor, by which the other run's rows are recognised."""

from __future__ import annotations

from functools import lru_cache

import torch

_PROJECTIONS = 4


@lru_cache(maxsize=256)
def _directions(width: int, device: torch.device) -> torch.Tensor:
    """Irregular, and made without a generator, whose state belongs to the program."""
    with torch.inference_mode(False):
        numbers = torch.arange(1, width * _PROJECTIONS + 1, dtype=torch.float64, device="cpu")
        return numbers.square().cos().view(width, _PROJECTIONS).to(device, torch.float32)


def sketch_of(rows: torch.Tensor) -> torch.Tensor:
    return rows.float() @ _directions(rows.shape[1], rows.device)


def are_near(a: torch.Tensor, b: torch.Tensor, tolerance: float) -> bool:
    """For two tensors of one shape, or their sketches."""
    a, b = a.double().nan_to_num(0, 0, 0), b.double().nan_to_num(0, 0, 0)
    return bool((a - b).norm() <= tolerance * a.norm())


def share_rows(a: torch.Tensor, b: torch.Tensor, tolerance: float) -> bool:
    """Whether the longer sketch has all rows of the shorter one, in any order."""
    few, many = sorted((a.double().nan_to_num(0, 0, 0), b.double().nan_to_num(0, 0, 0)), key=len)
    return bool((torch.cdist(few, many).amin(1) <= tolerance * few.norm(dim=1)).all())
