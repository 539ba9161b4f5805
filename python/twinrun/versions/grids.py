"""Finds a call's tokens and padding, and which rows of a tensor belong to which of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch

from twinrun.probe.internals import is_plain
from twinrun.versions.memory import memory_of
from twinrun.versions.sketches import sketch_of
from twinrun.versions.trace import NONE, Call, Extent, Site

_DIMENSIONS_OF_VECTORS = 3  # Batch, position and features.
_ELEMENTS_TO_RECOGNISE_A_ROW = 8


def has_token_ids(tensor: torch.Tensor) -> bool:
    return tensor.dtype in (torch.int64, torch.int32) and tensor.ndim in (1, 2)


def main_input(arguments: Mapping[str, object]) -> torch.Tensor | None:
    """The first tensor that is no mask, position or label. Names with "input" come first."""
    asides = ("mask", "pos", "label", "target", "type", "length")
    tensors = [
        (name, value)
        for name, value in arguments.items()
        if is_plain(value) and value.ndim > 0 and value.numel() > 0 and not value.is_complex()
    ]
    tensors.sort(key=lambda each: (any(word in each[0] for word in asides), "input" not in each[0]))
    return tensors[0][1] if tensors else None


def _real_positions(arguments: Mapping[str, object], rows: int, length: int) -> torch.Tensor | None:
    """From a mask with a row for each sequence. With a cache, it also covers earlier positions."""
    for name, mask in arguments.items():
        if "mask" not in name or "encoder" in name or not is_plain(mask):
            continue
        has_a_row_each = mask.ndim == 2 and len(mask) == rows and mask.shape[1] >= length
        if has_a_row_each and ((mask == 0) | (mask == 1)).all():
            return mask == (0 if "pad" in name else 1)
    return None


def _extras(arguments: Mapping[str, object], main: torch.Tensor, rows: int) -> list[set[str]]:
    extras: list[set[str]] = [set() for _ in range(rows)]
    for name, value in arguments.items():
        if (
            is_plain(value)
            and value is not main
            and value.numel() > 0
            and value.shape[:1] in ((), (1,), (rows,))
        ):
            flat = value.reshape(len(torch.atleast_1d(value)), -1).to(torch.complex128).abs()
            for row, total in enumerate(flat.sqrt().sum(1).expand(rows).tolist()):
                extras[row].add(f"{name} {total:.3g}")
    return extras


def call_for(
    tensor: torch.Tensor, arguments: Mapping[str, object], number: int, step: int, site: Site
) -> Call:
    if has_ids := has_token_ids(tensor):
        rows, length = torch.atleast_2d(tensor).shape
        tokens = tensor.flatten().tolist()
    else:
        rows, length = len(tensor), tensor.shape[1] if tensor.ndim == _DIMENSIONS_OF_VECTORS else 1
        tokens = list(
            map(tuple, sketch_of(tensor.reshape(rows * length, -1)).nan_to_num().tolist())
        )
    writer = memory_of(tensor).maker_of(tensor)
    call = Call(number, step, rows, length, tokens, [True] * len(tokens), site, writer, has_ids)
    call.extras = _extras(arguments, tensor, rows)
    is_sequence = has_ids or tensor.ndim == _DIMENSIONS_OF_VECTORS
    if is_sequence and (real := _real_positions(arguments, rows, length)) is not None:
        call.is_real = real[:, -length:].flatten().tolist()
        if real.shape[1] > length:
            call.positions_before = real[:, :-length].sum(1).tolist()
    return call


@dataclass(frozen=True)
class Rows:
    """A way to see a tensor as a matrix with one row for each of `cells`."""

    extent: Extent
    cells: list[int]
    way: str = "as it is"
    arrange: Callable[[torch.Tensor], torch.Tensor] = lambda tensor: tensor

    @property
    def is_shared(self) -> bool:
        """All sequences share the tensor's rows, as with a table of positions."""
        return self.way == "shared"

    def of(self, tensor: torch.Tensor) -> torch.Tensor:
        return self.arrange(tensor).reshape(len(self.cells), -1)


WHOLE = Rows(Extent.BATCH, [0])


class RowFinder:
    """Works for the tensors of one call."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._all = list(range(call.rows * call.length))
        # For each width, the start of each row of the latest tensor that had all positions.
        self._latest: dict[int, torch.Tensor] = {}

    def rows_of(self, tensor: torch.Tensor, given: tuple[torch.Size, Rows] | None = None) -> Rows:
        """`given` has the shape and the rows of the input, if the tensor is a module's output."""
        if given and given[1].way == "picked" and tensor.shape[:-1] == given[0][:-1]:
            return given[1]
        rows = self._all_positions(tensor) or self._picked(tensor) or self._other_axes(tensor)
        if rows and rows.way == "as it is" and tensor.numel() == len(self._all) * tensor.shape[-1]:
            self._latest[tensor.shape[-1]] = rows.of(tensor)[
                :, :_ELEMENTS_TO_RECOGNISE_A_ROW
            ].clone()
        return rows or self._sequences(tensor)

    def _all_positions(self, tensor: torch.Tensor) -> Rows | None:
        batch, length, shape = self._call.rows, self._call.length, tuple(tensor.shape)
        is_from_input = memory_of(tensor).call != NONE
        if (
            not is_from_input
            and batch > 1
            and (shape[:2] == (1, length) or shape[:-1] == (length,))
        ):
            features = shape[2:] if len(shape) > 2 else shape[1:]
            return Rows(
                Extent.POSITION,
                self._all,
                "shared",
                lambda each: each.expand(batch, length, *features),
            )
        is_flat = shape[:1] == (batch * length,) and (length == 1 or len(shape) == 2)
        return Rows(Extent.POSITION, self._all) if shape[:2] == (batch, length) or is_flat else None

    def _picked(self, tensor: torch.Tensor) -> Rows | None:
        """Some rows of an earlier tensor, as a head or an expert gets them."""
        if (earlier := self._latest.get(tensor.shape[-1])) is None:
            return None
        cell_of = {tuple(start): cell for cell, start in enumerate(earlier.tolist())}
        starts = tensor.reshape(-1, tensor.shape[-1])[:, :_ELEMENTS_TO_RECOGNISE_A_ROW].tolist()
        cells = [cell_of.get(tuple(start), NONE) for start in starts]
        return None if NONE in cells else Rows(Extent.POSITION, cells, "picked")

    def _other_axes(self, tensor: torch.Tensor) -> Rows | None:
        batch, length, shape = self._call.rows, self._call.length, tuple(tensor.shape)
        if shape[:2] == (length, batch):
            return Rows(Extent.POSITION, self._all, "time first", lambda each: each.transpose(0, 1))
        if shape[0] == batch and length in shape[2:]:
            axis = shape.index(length, 2)
            return Rows(
                Extent.POSITION, self._all, f"axis {axis}", lambda each: each.movedim(axis, 1)
            )
        if len(shape) > 1 and shape[0] == batch * length and math.prod(shape[1:]) > 1:
            return Rows(Extent.POSITION, self._all, "flat")
        return None

    def _sequences(self, tensor: torch.Tensor) -> Rows:
        call = self._call
        if len(tensor) % call.rows != 0:
            return WHOLE
        last_cells = [(call.real_cells(row) or [row * call.length])[-1] for row in range(call.rows)]
        return Rows(Extent.SEQUENCE, last_cells)
