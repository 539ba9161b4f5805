"""Finds the plain tensors in a program's values, which are all that the probe can read."""

from __future__ import annotations

from collections.abc import Mapping

import torch

from twinrun.probe.internals import has_own_memory, is_wrapper, without_transforms

_MOST_IN_AN_ATTRIBUTE = 4096


def tensors_in(value: object, most: int) -> list[torch.Tensor]:
    """Finds up to `most` tensors in nested tuples, lists and dicts."""
    if isinstance(value, torch.Tensor):
        return [value]
    found: list[torch.Tensor] = []
    waiting = [value]
    for _ in range(8 * most):  # A bound, also for a list that holds itself.
        if not waiting or len(found) == most:
            break
        item = waiting.pop()
        if isinstance(item, torch.Tensor):
            found.append(item)
        elif isinstance(item, (tuple, list)):
            waiting += reversed(item[:most])
        elif isinstance(item, Mapping):
            waiting += reversed(list(item.values())[:most])
    return found


def plain_parts(tensor: torch.Tensor) -> list[tuple[str, torch.Tensor]]:
    """The tensors that hold this one's values, such as a DTensor's local shard.

    Each comes with a suffix for the tensor's name. If some of a wrapper's values cannot be found,
    the wrapper itself is listed too, so that the report calls it unread.
    """
    tensor = without_transforms(tensor)
    if not is_wrapper(tensor):
        return [("", tensor)]
    if type(tensor).__name__ == "AsyncCollectiveTensor" and not getattr(tensor, "completed", False):
        return []  # The collective has not finished. Its values are read when an op uses them.
    inner = [
        (f".{name}{f'[{number}]' if number else ''}{suffix}", part)
        for name in _inner_names(tensor)
        for number, each in enumerate(
            tensors_in(getattr(tensor, name, None), _MOST_IN_AN_ATTRIBUTE)
        )
        if each is not tensor
        for suffix, part in plain_parts(each)
    ]
    if not inner or (not hasattr(tensor, "__tensor_flatten__") and has_own_memory(tensor)):
        return [("", tensor), *inner]
    return [("", inner[0][1])] if len(inner) == 1 else inner


def _inner_names(wrapper: torch.Tensor) -> list[str]:
    if hasattr(wrapper, "__tensor_flatten__"):
        return list(wrapper.__tensor_flatten__()[0])
    slots = (vars(kind).get("__slots__", ()) for kind in type(wrapper).__mro__)
    return [*vars(wrapper), *(name for names in slots for name in names)]
