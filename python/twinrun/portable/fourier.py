"""Fourier transforms, in float64."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from twinrun.interpreter.wrapping import Function


def _turns(first: int, second: int, length: int, sign: int, device: torch.device) -> Tensor:
    """exp(sign 2 pi i j k / length), for j below `first` and k below `second`."""
    steps = torch.arange(first, device=device).outer(torch.arange(second, device=device)) % length
    angles = steps.double() * (sign * 2 * math.pi / length)
    return torch.complex(angles.cos(), angles.sin())


def _transform_directly(x: Tensor, sign: int) -> Tensor:
    return x @ _turns(x.size(-1), x.size(-1), x.size(-1), sign, x.device)


def _transform_last(x: Tensor, sign: int) -> Tensor:
    """One step of Cooley and Tukey's method, which leaves two products with small matrices."""
    length = x.size(-1)
    rows = max(each for each in range(1, math.isqrt(length) + 1) if length % each == 0)
    by_columns = _transform_directly(x.unflatten(-1, (rows, -1)).mT, sign)
    turned = by_columns * _turns(length // rows, rows, length, sign, x.device)
    return _transform_directly(turned.mT, sign).mT.flatten(-2)


def _complex_to_complex(
    x: Tensor, dims: Sequence[int], normalization: int, is_forward: bool
) -> Tensor:
    result = x.to(torch.complex128)
    for dim in dims:
        result = _transform_last(result.movedim(dim, -1), -1 if is_forward else 1).movedim(-1, dim)
    count = math.prod(x.size(dim) for dim in dims)
    return (
        (result * (1 / [1, math.sqrt(count), count][normalization]))
        .to(x.dtype.to_complex())
        .contiguous()
    )


def _real_to_complex(
    x: Tensor, dims: Sequence[int], normalization: int, is_onesided: bool
) -> Tensor:
    result = _complex_to_complex(x, dims, normalization, True)
    return (
        result.narrow(dims[-1], 0, x.size(dims[-1]) // 2 + 1).contiguous()
        if is_onesided
        else result
    )


def _complex_to_real(x: Tensor, dims: Sequence[int], normalization: int, length: int) -> Tensor:
    half = _complex_to_complex(x.to(torch.complex128), dims[:-1], normalization, False)
    mirrored = half.narrow(dims[-1], 1, (length - 1) // 2).flip(dims[-1]).conj_physical()
    whole = torch.cat([half.narrow(dims[-1], 0, length // 2 + 1), mirrored], dims[-1])
    return (
        _complex_to_complex(whole, dims[-1:], normalization, False)
        .real.to(x.dtype.to_real())
        .contiguous()
    )


BY_NAME: dict[str, Function] = {
    "_fft_c2c": _complex_to_complex,
    "_fft_r2c": _real_to_complex,
    "_fft_c2r": _complex_to_real,
}
