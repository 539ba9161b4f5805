"""A few projections of each row of a tensor, by which the other run's rows are recognised."""

from __future__ import annotations

from functools import lru_cache

import torch

_PROJECTIONS = 4
_MASKED = -9e3
_MOST_ROWS_LOOKED_FOR = 64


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


def _are_among(rows: torch.Tensor, others: torch.Tensor, tolerance: float) -> torch.Tensor:
    rows, others = rows.double().nan_to_num(0, 0, 0), others.double().nan_to_num(0, 0, 0)
    rows = rows[:: len(rows) // _MOST_ROWS_LOOKED_FOR + 1]
    return torch.cdist(rows, others, p=1).amin(1) <= tolerance * rows.norm(dim=1)


def share_rows(a: torch.Tensor, b: torch.Tensor, tolerance: float) -> bool:
    """Whether the longer sketch has all rows of the shorter one, in any order."""
    few, many = sorted((a, b), key=len)
    return bool(_are_among(few, many, tolerance).all())


def holds_a_row_of(a: torch.Tensor, b: torch.Tensor, tolerance: float) -> bool:
    return bool(_are_among(b, a, tolerance).any())


def is_masked(values: torch.Tensor) -> torch.Tensor | None:
    """Finds numbers such as -1e9, which stand for an infinity and would outweigh all others."""
    masked = values < _MASKED
    return masked if masked.any() and (values > _MASKED / 10).any() else None
