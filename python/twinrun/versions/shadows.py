"""Measures how far rounding has moved a tensor, by computing it in float64 as well.

Two versions that are equal as mathematics have equal shadows. So they can be no further apart than
the sum of their distances from their shadows, however long their sums or ill-conditioned their ops.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from twinrun.probe.internals import is_plain
from twinrun.versions.memory import memory_of
from twinrun.versions.schemas import Arguments, Schema, changed, only_moves_values, tensors_of

# An op that cannot run in float64 is taken to be off by so many units of its type's precision.
_ASSUMED_ERROR = 16


def _can_have_shadow(value: object) -> bool:
    return is_plain(value) and value.is_floating_point()


def _elements_around(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage().nbytes() // tensor.itemsize)


def shadow_of(tensor: torch.Tensor) -> torch.Tensor | None:
    whole = memory_of(tensor).shadow
    if whole is None or len(whole) != _elements_around(tensor):
        return None
    return whole.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def set_shadow(tensor: torch.Tensor, values: torch.Tensor) -> None:
    if shadow_of(tensor) is None:
        whole = tensor.as_strided((_elements_around(tensor),), (1,), 0)
        with torch.inference_mode(False):
            memory_of(tensor).shadow = whole.detach().to(torch.float64, copy=True)
    shadow = shadow_of(tensor)
    if shadow is not None and shadow.shape == values.shape and not overlaps_itself(shadow):
        shadow.copy_(values)


def overlaps_itself(tensor: torch.Tensor) -> bool:
    return any(
        size > 1 and step == 0 for size, step in zip(tensor.shape, tensor.stride(), strict=True)
    )


def _in_float64(value: Any) -> Any:  # noqa: ANN401
    if isinstance(value, torch.dtype) and value.is_floating_point:
        return torch.float64
    if not _can_have_shadow(value):
        return value
    shadow = shadow_of(value)
    return value.to(torch.float64, copy=True) if shadow is None else shadow


def _as_a_copy(value: object) -> object:
    """Whole numbers have no shadow, and an op that writes to them must not do so twice."""
    return value.clone() if isinstance(value, torch.Tensor) else value


class ShadowCall:
    """Runs before the real op, which may overwrite its inputs."""

    def __init__(self, op: Callable[..., Any], schema: Schema, arguments: Arguments) -> None:
        inputs = list(tensors_of(list(arguments.values())))
        self._is_exact = schema.draws(arguments) or schema.allocates
        if only_moves_values(schema.name):
            types = {each.dtype for each in inputs if each.is_floating_point()}
            types |= {arguments.get("dtype")} - {None}
            self._is_exact = types <= {torch.float32} and not any(
                _can_have_shadow(each) and shadow_of(each) is not None for each in inputs
            )
        self._results: list[torch.Tensor] = []
        if self._is_exact or not schema.name.startswith("aten::") or not all(map(is_plain, inputs)):
            return
        wide = {name: changed(value, _in_float64) for name, value in arguments.items()}
        wide |= {name: changed(wide[name], _as_a_copy) for name in schema.written if name in wide}
        try:
            result = schema.call(op, wide)
        except (RuntimeError, TypeError):
            return
        self._results = list(tensors_of([result, *(wide.get(name) for name in schema.written)]))

    def finish(self, results: list[torch.Tensor]) -> None:
        """Takes what the real op has returned, and then what it has written to."""
        shadows = self._results if len(self._results) == len(results) else [None] * len(results)
        for result, shadow in zip(results, shadows, strict=True):
            if not _can_have_shadow(result):
                continue
            if self._is_exact:
                if shadow_of(result) is not None:
                    set_shadow(result, result)
            else:
                set_shadow(result, _jittered(result) if shadow is None else shadow)


def _jittered(tensor: torch.Tensor) -> torch.Tensor:
    noise = torch.arange(tensor.numel(), dtype=torch.float64, device=tensor.device).square().cos()
    size = _ASSUMED_ERROR * torch.finfo(tensor.dtype).eps
    return tensor.double() * (1 + size * noise.view(tensor.shape))
