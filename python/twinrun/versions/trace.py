"""What a trial keeps of a run: its calls, boundaries and ops, and the values that they refer to."""

from __future__ import annotations

import ctypes
import pickle
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

import torch

Json = dict[str, Any]  # What the launcher is told.

NONE = -1  # In place of the number of an op or a call.
LINES_AROUND = 6  # So many lines of source are kept on each side of an op's.
_ALIGNMENT = 8


class Stored(NamedTuple):
    """Where a tensor lies in a trace's file of values."""

    offset: int
    shape: tuple[int, ...]
    dtype: torch.dtype


class Values:
    """Tensors in one file, which is written to its end before it is read."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._writer = file.open("wb")
        self._bytes: torch.Tensor | None = None
        self.size = 0

    def __getstate__(self) -> dict[str, object]:
        return {"_file": self._file, "_bytes": None, "size": self.size}

    def close(self) -> None:
        self._writer.close()

    def remove(self) -> None:
        self._file.unlink()

    def store(self, tensor: torch.Tensor) -> Stored:
        plain = tensor.cpu().resolve_neg().contiguous()
        stored = Stored(self.size, tuple(plain.shape), plain.dtype)
        self._writer.write((ctypes.c_char * plain.nbytes).from_address(plain.data_ptr()))
        self.size += plain.nbytes
        self.size += self._writer.write(bytes(-self.size % _ALIGNMENT))
        self._writer.flush()  # A forked child would otherwise write the buffer a second time.
        return stored

    def load(self, stored: Stored) -> torch.Tensor:
        if self._bytes is None:
            self._bytes = torch.from_file(
                str(self._file), size=self.size, dtype=torch.uint8, device="cpu"
            )
        end = stored.offset + torch.Size(stored.shape).numel() * stored.dtype.itemsize
        return self._bytes[stored.offset : end].view(stored.dtype).view(stored.shape)


class Site(NamedTuple):
    module: str = ""
    source: str = ""  # The innermost line outside PyTorch.
    users_lines: tuple[tuple[str, str], ...] = ()  # Innermost first, with the function called.

    @property
    def users_line(self) -> str:
        return self.users_lines[0][0] if self.users_lines else self.source


class Weight(NamedTuple):
    """A parameter or a buffer, as its model's first call found it."""

    name: str
    shape: tuple[int, ...]
    dtype: torch.dtype
    sample: Stored  # Evenly spaced elements.
    moments: tuple[float, float]  # Of the absolute values and the squares. Neither shows order.
    writer: int


class Operand(NamedTuple):
    name: str  # That of the op's argument.
    writer: int
    dtype: torch.dtype
    weight: Weight | None
    whole_numbers: Stored | None  # All of a small tensor of indices or truth values.


@dataclass(slots=True)
class Op:
    name: str
    site: Site
    is_backward: bool
    is_view: bool
    is_random: bool
    operands: list[Operand]
    arguments: dict[str, object]  # Those that are not tensors.
    call: int  # The call that it ran in.
    is_from_input: bool = False  # It computes from what a model was given, unlike a mask or table.
    dtype: torch.dtype | None = None
    shape: tuple[int, ...] = ()
    # For attention: how many positions each cell may attend to, with the op that made the mask.
    attended: Operand | None = None
    sketch: Stored | None = None  # A few projections of each row of its first result.

    @property
    def has_fractions(self) -> bool:
        return self.dtype is not None and self.dtype.is_floating_point


@dataclass(slots=True)
class Call:
    """One pass of a batch through a model.

    Its input is a grid of `rows` sequences by `length` positions. A batch of images has a length of
    1. A *cell* is a position's index in that grid, counted row by row.
    """

    number: int
    step: int
    rows: int
    length: int
    tokens: list[int] | list[tuple[float, ...]]  # For each cell, an id or a sketch of a vector.
    is_real: list[bool]  # False for padding.
    site: Site
    writer: int  # The op that made the tokens.
    has_token_ids: bool
    # For each row, sums of the call's other tensors, such as labels. They tell equal rows apart.
    extras: list[set[str]] = field(default_factory=list)
    positions_before: list[int] | None = None  # For each row, if its mask is longer than it is.
    parent: int = NONE  # The call whose cache, state or encoding it reads.
    parents_rows: list[int] | None = None  # If the cache was reordered, as in a beam search.

    def real_cells(self, row: int) -> list[int]:
        cells = range(row * self.length, (row + 1) * self.length)
        return [cell for cell in cells if self.is_real[cell]]


class Kind(Enum):
    INPUT = "input"
    OUTPUT = "output"
    INPUT_GRADIENT = "input_gradient"
    OUTPUT_GRADIENT = "output_gradient"
    WEIGHT_GRADIENT = "weight_gradient"
    LOSS = "loss"
    READ_OUT = "read_out"

    @property
    def is_gradient(self) -> bool:
        return self.value.endswith("gradient")


GRADIENT_OF = {Kind.INPUT: Kind.INPUT_GRADIENT, Kind.OUTPUT: Kind.OUTPUT_GRADIENT}


class Slot(NamedTuple):
    """Names the same boundary in every call."""

    name: str  # Of the module or the weight.
    kind: Kind
    part: str = ""  # Which of a module's outputs.
    repeat: int = 0  # How often the call has been through this module before.


class Extent(Enum):
    """What one row of a boundary belongs to. It pairs only with a row for which that is equal."""

    POSITION = "position"
    SEQUENCE = "sequence"
    BATCH = "batch"


@dataclass(slots=True)
class Boundary:
    slot: Slot
    call: int
    step: int
    site: Site
    writer: int
    extent: Extent
    cells: list[int]  # One for each row.
    values: Stored  # A matrix.
    errors: Stored | None  # How far rounding has moved each row, from its value in float64.
    is_outermost: bool
    has_picked_rows: bool  # As a head or an expert has, which sees only some positions.


@dataclass
class Trace:
    values: Values
    calls: list[Call] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    boundaries: list[Boundary] = field(default_factory=list)
    weights: dict[str, Weight] = field(default_factory=dict)
    # For each module, its plain attributes, each with the line that last set it.
    attributes: dict[str, dict[str, tuple[object, Site | None]]] = field(default_factory=dict)
    source: dict[str, str] = field(default_factory=dict)  # The text of "train.py:12".
    is_whole: bool = True  # False if the run went on after its budget was spent.


def save(value: object, file: Path) -> None:
    file.write_bytes(pickle.dumps(value))


def load(file: Path) -> object:
    """Only for what an earlier trial of this diagnosis has saved in its workspace."""
    return pickle.loads(file.read_bytes())
