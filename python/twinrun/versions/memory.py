"""What the tracer knows about each piece of memory that tensors live in."""

from __future__ import annotations

from dataclasses import dataclass, field

import torch

from twinrun.interpreter.wrapping import ByIdentity
from twinrun.versions.trace import NONE, Stored, Weight

Geometry = tuple[int, tuple[int, ...], tuple[int, ...]]


def geometry_of(tensor: torch.Tensor) -> Geometry:
    return tensor.storage_offset(), tuple(tensor.shape), tensor.stride()


@dataclass(slots=True)
class Memory:
    writer: int = NONE
    call: int = NONE  # The latest call whose input has flowed into it.
    weight: Weight | None = None
    shadow: torch.Tensor | None = None  # All of it, as computing in float64 would have left it.
    views: dict[Geometry, int] = field(default_factory=dict)  # The op that made each.
    # What has been stored since the last write. A parent's output is often its last child's.
    stored: dict[object, tuple[Stored, Stored | None]] = field(default_factory=dict)

    def maker_of(self, tensor: torch.Tensor) -> int:
        return self.views.get(geometry_of(tensor), self.writer) if self.views else self.writer

    def note_write(self, writer: int) -> None:
        self.writer = writer
        self.views.clear()
        self.stored.clear()


_memories: ByIdentity[Memory] = ByIdentity()


def memory_of(tensor: torch.Tensor) -> Memory:
    storage = tensor.untyped_storage()
    if (memory := _memories.get(storage)) is None:
        memory = _memories[storage] = Memory()
    return memory


def drop_shadows() -> None:
    for _, memory in _memories.items():
        memory.shadow = None
