"""Ops that PyTorch has no decomposition for, or only one that ends in the op itself."""

from __future__ import annotations

import math
from functools import partial

import torch
from torch import Tensor

from twinrun.interpreter.wrapping import Function
from twinrun.portable import complex_numbers
from twinrun.probe.internals import map_tensors, pytorchs_decompositions


def _as_tensors(a: Tensor | float, b: Tensor | float) -> tuple[Tensor, Tensor]:
    dtype = torch.result_type(a, b)
    return torch.as_tensor(a, dtype=dtype), torch.as_tensor(b, dtype=dtype)


def _remainder(a: Tensor | float, b: Tensor | float) -> Tensor:
    a, b = _as_tensors(a, b)
    rest = a.fmod(b)
    return torch.where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


def _floor_divide(a: Tensor, b: Tensor | float) -> Tensor:
    a, b = _as_tensors(a, b)
    whole = ((a.double() - _remainder(a.double(), b.double())) / b.double()).round()
    return torch.where(b == 0, a / b, whole.to(a.dtype))


def _divide(a: Tensor, b: Tensor | float, rounding_mode: str | None = None) -> object:
    if rounding_mode is None:
        return complex_numbers.divide(a, b)
    if rounding_mode not in ("floor", "trunc"):
        return torch.div(a, b, rounding_mode=rounding_mode)
    return _floor_divide(a, b) if rounding_mode == "floor" else (a / b).trunc()


def _with_a_dimension(
    function: Function, x: Tensor, *arguments: object, **keywords: object
) -> object:
    """PyTorch takes a single number for a line of one, wherever an op asks for a dimension."""
    if x.dim() > 0:
        return function(x, *arguments, **keywords)
    results = function(x.unsqueeze(0), *arguments, **keywords)
    return map_tensors(lambda result: result.reshape(()), results)


def _put(x: Tensor, indices: Tensor, values: Tensor, accumulate: bool = False) -> Tensor:
    return x.flatten().index_put((indices.flatten(),), values.flatten(), accumulate).view_as(x)


def _product(
    x: Tensor, dim: int | None = None, keepdim: bool = False, dtype: torch.dtype | None = None
) -> Tensor:
    x, along = (x.flatten(), 0) if dim is None else (x, dim)
    if x.size(along) == 0:
        return x.sum(along, keepdim, dtype=dtype) + 1
    last = x.cumprod(along, dtype=dtype).narrow(along, -1, 1).contiguous()
    return last if keepdim else last.squeeze(along)


def _kth_value(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> tuple[Tensor, ...]:
    picked = [each.narrow(dim, k - 1, 1).contiguous() for each in x.sort(dim=dim, stable=True)]
    return tuple(each if keepdim else each.squeeze(dim) for each in picked)


def _median_along(x: Tensor, dim: int, keepdim: bool = False) -> tuple[Tensor, ...]:
    middle = _kth_value(x, (x.size(dim) + 1) // 2, dim, keepdim)
    last = _kth_value(x, x.size(dim), dim, keepdim)  # A NaN sorts last, and is the result.
    return tuple(torch.where(last[0].isnan(), a, b) for a, b in zip(last, middle, strict=True))


def _log_cumulative_sum(x: Tensor, dim: int) -> Tensor:
    total, reach = x.double().movedim(dim, 0), 1
    while reach < len(total):
        total = torch.cat([total[:reach], torch.logaddexp(total[reach:], total[:-reach])])
        reach *= 2
    return total.movedim(0, dim).to(x.dtype).contiguous()


_BERNOULLI_NUMBERS = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)
_HALF_LOG_OF_TWO_PI = 0.9189385332046728
_SHIFT = 12


def _gamma_family(derivative: int, given: Tensor) -> Tensor:
    """log Γ or one of its first two derivatives, by Stirling's series at x + 12, and reflection."""
    signed = given.double()
    x = torch.where(signed > 0, signed, 1 - signed)
    z = x + _SHIFT
    steps = torch.stack([x + step for step in range(_SHIFT)])
    angle = math.pi * (signed - signed.round())
    terms = [(number * z.pow(-2.0 * k), 2 * k) for k, number in enumerate(_BERNOULLI_NUMBERS, 1)]
    if derivative == 0:
        value = (z - 0.5) * z.log() - z + _HALF_LOG_OF_TWO_PI - steps.log().sum(0)
        value = value + z * sum(term / (n * (n - 1)) for term, n in terms)
        value = value.masked_fill((x == 1) | (x == 2), 0).masked_fill(x.isinf(), math.inf)
        reflected = (math.pi / angle.sin().abs()).log() - value
    elif derivative == 1:
        value = z.log() - 0.5 / z - sum(term / n for term, n in terms) - (1 / steps).sum(0)
        reflected = value - math.pi / angle.tan()
    else:
        value = (1 + 0.5 / z + sum(term for term, _ in terms)) / z + (1 / steps.square()).sum(0)
        reflected = (math.pi / angle.sin()).square() - value
    result = torch.where(signed > 0, value, reflected)
    return result.to(given.dtype if given.is_floating_point() else torch.get_default_dtype())


def _polygamma(order: int, x: Tensor) -> Tensor:
    if order < 2:
        return _gamma_family(order + 1, x)
    return (-1) ** (order + 1) * math.factorial(order) * torch.special.zeta(order + 1, x)


def _log_sigmoid(x: Tensor) -> tuple[Tensor, Tensor]:
    """PyTorch's decomposition keeps a rounded part for the backward, and on a CPU alone."""
    wide = x.double()
    return (wide.clamp(max=0) - (-wide.abs()).exp().log1p()).to(x.dtype), x.new_empty(0)


def _binary_cross_entropy(chances: Tensor, targets: Tensor, *options: object) -> object:
    """PyTorch's decomposition lacks the check that catches logits, and masks of 0 and 255."""
    if not all(((each >= 0) & (each <= 1)).all() for each in (chances, targets)):
        raise RuntimeError("all elements of input and target should be between 0 and 1")
    decomposition = pytorchs_decompositions()[torch.ops.aten.binary_cross_entropy.default]
    return decomposition(chances.double(), targets.double(), *options).to(chances.dtype)


def _histogram(x: Tensor, bins: int = 100, least: float = 0, most: float = 0) -> Tensor:
    values = x.flatten().double()
    if least == most and len(values) > 0:
        least, most = values.min().item(), values.max().item()
    if least == most:
        least, most = least - 1, most + 1
    places = ((values - least) * bins / (most - least)).clamp(0, bins - 1).nan_to_num().long()
    counts = places.new_zeros(bins).index_add(
        0, places, ((values >= least) & (values <= most)).long()
    )
    return counts.to(x.dtype)


def _renormalize_rows(weight: Tensor, indices: Tensor, most: float, order: float) -> Tensor:
    rows = indices.unique()
    return weight.index_copy_(0, rows.long(), weight[rows].renorm(order, 0, most))


BY_NAME: dict[str, Function] = {
    "div": _divide,
    "floor_divide": _floor_divide,
    "remainder": _remainder,
    "fmax": lambda a, b: torch.where(b.isnan() | (a > b), a, b),
    "fmin": lambda a, b: torch.where(b.isnan() | (a < b), a, b),
    "put_": lambda x, *others: x.copy_(_put(x, *others)),
    "prod": partial(_with_a_dimension, _product),
    "kthvalue": partial(_with_a_dimension, _kth_value),
    "median.dim": partial(_with_a_dimension, _median_along),
    "median": lambda x: _median_along(x.flatten(), 0)[0] if x.numel() else x.new_full((), math.nan),
    "_logcumsumexp": partial(_with_a_dimension, _log_cumulative_sum),
    "log_sigmoid_forward": _log_sigmoid,
    "binary_cross_entropy": _binary_cross_entropy,
    "histc": _histogram,
    "lgamma": partial(_gamma_family, 0),
    "digamma": partial(_gamma_family, 1),
    "polygamma": _polygamma,
    "embedding_renorm_": _renormalize_rows,
}
