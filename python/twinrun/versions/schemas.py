"""What the tracer and the widening need to know about an op, read once from its schema."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch

from twinrun.probe.internals import is_composite, schema_of

Arguments = dict[str, Any]  # By name, in the schema's order.

# Their results are copies of their inputs' values, or constants, and so add no rounding.
_MOVES = {"cat", "clone", "copy_", "embedding", "fill_", "index_select", "stack", "zero_"}
_MOVES |= {"_to_copy", "_unsafe_view", "constant_pad_nd", "gather", "index", "lift_fresh"}
# An op with one of these arguments draws only if it is not zero.
_RATES = ("dropout_p", "dropout", "train")


def only_moves_values(op: str) -> bool:
    return op.removeprefix("aten::") in _MOVES


@dataclass(frozen=True)
class Schema:
    name: str
    positional: tuple[str, ...]
    defaults: Arguments
    written: tuple[str, ...]
    is_view: bool
    is_composite: bool
    may_draw: bool

    @property
    def allocates(self) -> bool:
        return "empty" in self.name

    @property
    def reads_only_shapes(self) -> bool:
        return self.name.endswith("_like") or self.name.startswith("aten::new_")

    def named(self, arguments: tuple[Any, ...], keywords: Arguments) -> Arguments:
        return dict(zip(self.positional, arguments, strict=False)) | keywords

    def call(self, op: Callable[..., Any], arguments: Arguments) -> Any:  # noqa: ANN401
        keywords = dict(arguments)
        return op(*[keywords.pop(name) for name in self.positional if name in keywords], **keywords)

    def draws(self, arguments: Arguments) -> bool:
        if not self.may_draw:
            return False
        given = self.defaults | arguments
        return all(given[name] not in (0, False) for name in _RATES if name in given)


@cache
def schema_for(op: Any) -> Schema:  # noqa: ANN401
    schema = schema_of(op)
    written = tuple(
        each.name for each in schema.arguments if each.alias_info and each.alias_info.is_write
    )
    return Schema(
        name=schema.name,
        positional=tuple(each.name for each in schema.arguments if not each.kwarg_only),
        defaults={
            each.name: each.default_value for each in schema.arguments if each.has_default_value()
        },
        written=written,
        is_view=not written and any(each.alias_info for each in schema.returns),
        is_composite=is_composite(op),
        may_draw=torch.Tag.nondeterministic_seeded in op.tags,
    )


def tensors_of(value: object) -> Iterator[torch.Tensor]:
    """Takes an op's argument or result."""
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from tensors_of(item)


def changed(value: Any, change: Callable[[Any], Any]) -> Any:  # noqa: ANN401
    """Applies the change to an op's argument or result, or to each item if it is a list."""
    return type(value)(map(change, value)) if type(value) in (list, tuple) else change(value)
