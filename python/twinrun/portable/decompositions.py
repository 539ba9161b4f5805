"""Finds a decomposition for an op that core/probe/portable has no function for.

Its parts go through the dispatcher, so each is portable or is reported in its turn.
"""

from __future__ import annotations

from functools import partial

import torch
from torch import Tensor

from twinrun.interpreter.wrapping import Function
from twinrun.portable import complex_numbers, factoring, formulas, fourier, sampling
from twinrun.probe.internals import map_tensors, pytorchs_decompositions, schema_of

_OWN = complex_numbers.BY_NAME | formulas.BY_NAME | sampling.BY_NAME | fourier.BY_NAME


def _overload(name: str) -> object:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def _inputs_of(op: object) -> list[tuple[str, str]]:
    return [(each.name, str(each.type)) for each in schema_of(op).arguments if not each.is_out]


def _functional_form(name: str) -> str | None:
    """For an in-place or `out=` form, the overload that returns its results instead."""
    base = name.partition(".")[0].removesuffix("_")
    inputs = _inputs_of(_overload(name))
    for overload in (
        getattr(torch.ops.aten, base).overloads() if hasattr(torch.ops.aten, base) else []
    ):
        form = f"{base}.{overload}".removesuffix(".default")
        op = _overload(form)
        if (
            form != name
            and _inputs_of(op) == inputs
            and len(schema_of(op).arguments) == len(inputs)
        ):
            return form
    return None


def _deliver(form: Function, outs: list[str], *arguments: object, **keywords: object) -> object:
    given: list[Tensor] = [keywords.pop(name) for name in outs] or [arguments[0]]
    results = form(*arguments, **keywords)
    for target, result in zip(given, results if len(given) > 1 else [results], strict=True):
        if not torch.can_cast(result.dtype, target.dtype):
            raise RuntimeError(f"A result of type {result.dtype} cannot be cast to {target.dtype}.")
        (target.resize_(result.shape) if outs else target).copy_(result)
    return tuple(given) if len(given) > 1 else given[0]


def in_float64(decomposition: Function, *arguments: object, **keywords: object) -> object:
    """Each part rounds, so in the op's own type the whole would be less accurate than PyTorch."""
    tensors: list[Tensor] = []
    map_tensors(tensors.append, (arguments, keywords))
    real = [each for each in tensors if each.is_floating_point()]
    if not real or keywords.get("dtype") or any(each.is_complex() for each in tensors):
        return decomposition(*arguments, **keywords)
    narrow = real[0].dtype
    for each in [each for each in real if each.dim() > 0]:
        narrow = torch.promote_types(narrow, each.dtype) if real[0].dim() > 0 else each.dtype
    arguments, keywords = map_tensors(partial(_as, torch.float64), (arguments, keywords))
    return map_tensors(partial(_as, narrow), decomposition(*arguments, **keywords))


def _as(dtype: torch.dtype, tensor: Tensor) -> Tensor:
    return tensor.to(dtype) if tensor.is_floating_point() else tensor


def decomposition_of(name: str, was_declined: bool) -> Function | None:
    """Takes a name such as "sinh.out"."""
    op = _overload(name)
    outs = [each.name for each in schema_of(op).arguments if each.is_out]
    own = None if outs else _OWN.get(name) or _OWN.get(name.partition(".")[0])
    if own:
        return own
    if form := _functional_form(name):
        whole = decomposition_of(form, was_declined)
        return whole and partial(_deliver, whole, outs)
    if was_declined:
        return None  # The arguments may be wrong, and PyTorch's decompositions check few of them.
    found = factoring.BY_NAME.get(name) or pytorchs_decompositions().get(op)
    changes_arguments = any(each.alias_info for each in schema_of(op).arguments)
    return found if not found or changes_arguments else partial(in_float64, found)
