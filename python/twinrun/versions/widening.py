"""Makes a program compute in float32 where it asks for float16 or bfloat16.

Random numbers are still drawn in the type that was asked for, since one seed gives other numbers
in each type. Views and allocations keep their type too, because readers of files fill those with
raw bytes. Such a tensor is widened when an op reads it, or when it becomes a weight.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from twinrun.interpreter.wrapping import ByIdentity
from twinrun.probe.internals import is_plain
from twinrun.versions.schemas import Arguments, Schema, changed, tensors_of

_NARROW = (torch.float16, torch.bfloat16)

# Runs an op with these arguments.
Run = Callable[[Arguments], Any]


def _is_narrow(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype in _NARROW


def _widened(value: Any) -> Any:  # noqa: ANN401
    if isinstance(value, torch.dtype) and value in _NARROW:
        return torch.float32
    return value.float() if _is_narrow(value) else value


class Widening:
    def __init__(self) -> None:
        # For the memory of a widened tensor, the type that the program takes it to have.
        self._asked_for: ByIdentity[torch.dtype] = ByIdentity()

    def widen_weight(self, weight: torch.Tensor | None) -> None:
        if weight is not None and _is_narrow(weight) and is_plain(weight, on_meta=True):
            narrow = weight.dtype
            weight.data = weight.data.float()
            self._asked_for[weight.untyped_storage()] = narrow

    def run(self, schema: Schema, arguments: Arguments, run: Run) -> Any:  # noqa: ANN401
        if schema.is_view or (schema.allocates and "self" not in arguments):
            return run(arguments)
        target = next(tensors_of([arguments.get(name) for name in schema.written]), None)
        if target is not None and _is_narrow(target):
            return run(self._fitted_to(target.dtype, arguments))
        if schema.draws(arguments) and (target is not None or "dtype" in arguments):
            return self._draw(arguments, run, target)
        result = run({name: changed(value, _widened) for name, value in arguments.items()})
        if arguments.get("dtype") in _NARROW and is_plain(result):
            self._asked_for[result.untyped_storage()] = arguments["dtype"]
        return changed(result, _widened)

    def _draw(self, arguments: Arguments, run: Run, target: torch.Tensor | None) -> Any:  # noqa: ANN401
        if target is None:
            return changed(run(arguments), _widened)
        narrow = self._asked_for.get(target.untyped_storage()) if is_plain(target) else None
        if narrow is None or "self" not in arguments:
            return run(arguments)
        return target.copy_(run(arguments | {"self": torch.empty_like(target, dtype=narrow)}))

    @staticmethod
    def _fitted_to(narrow: torch.dtype, arguments: Arguments) -> Arguments:
        """A tensor that stayed narrow, such as a cache, must be written with values of its type."""

        def fitted(value: object) -> object:
            is_wide = isinstance(value, torch.Tensor) and value.dtype is torch.float32
            return value.to(narrow) if is_wide else value  # type: ignore[attr-defined]

        return {name: changed(value, fitted) for name, value in arguments.items()}
