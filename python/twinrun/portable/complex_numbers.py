"""Arithmetic on complex numbers, as rotary embeddings use it, in terms of their real parts."""

from __future__ import annotations

import math
from functools import partial
from typing import TypeAlias

import torch
from torch import Tensor

from twinrun.interpreter.wrapping import Function

Operand: TypeAlias = "Tensor | complex"


def _parts(value: Operand) -> tuple[Tensor | float, Tensor | float]:
    if isinstance(value, Tensor) and not value.is_complex():
        return value, 0
    return value.real, value.imag


def _complex_like(
    a: Operand, b: Operand, real: Tensor | float, imaginary: Tensor | float
) -> Tensor:
    dtype = torch.result_type(a, b).to_real()
    parts = torch.broadcast_tensors(*map(torch.as_tensor, (real, imaginary)))
    return torch.complex(parts[0].to(dtype), parts[1].to(parts[0].device, dtype))


def _only_for_complex(op: Function, of_complex: Function) -> Function:
    """The op's own function has declined this call. If it is real, the op is left to say why."""

    def run(*arguments: object, **keywords: object) -> object:
        has_complex = any(
            each.is_complex() if isinstance(each, Tensor) else isinstance(each, complex)
            for each in arguments
        )
        return (of_complex if has_complex else op)(*arguments, **keywords)

    return run


def _complex_product(a: Tensor, b: Operand) -> Tensor:
    (p, q), (r, s) = _parts(a), _parts(b)
    return _complex_like(a, b, p * r - q * s, p * s + q * r)


def _complex_sum(sign: int, a: Tensor, b: Operand, alpha: complex = 1) -> Tensor:
    (p, q), (r, s) = _parts(a), _parts(b * (sign * alpha))
    return _complex_like(a, b, p + r, q + s)


def _complex_total(
    z: Tensor, dims: list[int] | None, keepdim: bool = False, dtype: torch.dtype | None = None
) -> Tensor:
    z = z.to(dtype or z.dtype)
    return torch.complex(z.real.sum(dims, keepdim), z.imag.sum(dims, keepdim))


def _polar(size: Tensor, angle: Tensor) -> Tensor:
    return torch.complex(size * angle.cos(), size * angle.sin())


def _matrix_product(a: Tensor, b: Tensor) -> Tensor:
    return torch.complex(a.real @ b.real - a.imag @ b.imag, a.real @ b.imag + a.imag @ b.real)


def _fill_normally(
    z: Tensor, mean: float = 0, std: float = 1, generator: torch.Generator | None = None
) -> Tensor:
    torch.view_as_real(z).normal_(mean, std * math.sqrt(0.5), generator=generator)
    return z


def _complex_quotient(a: Tensor, b: Operand) -> Tensor:
    r, s = _parts(b)
    return a * (b.conj() if isinstance(b, Tensor) else b.conjugate()) * (1 / (r * r + s * s))


divide = _only_for_complex(torch.div, _complex_quotient)

BY_NAME: dict[str, Function] = {
    "add": _only_for_complex(torch.add, partial(_complex_sum, 1)),
    "sub": _only_for_complex(torch.sub, partial(_complex_sum, -1)),
    "mul": _only_for_complex(torch.mul, _complex_product),
    "abs": _only_for_complex(torch.abs, lambda z: z.real.hypot(z.imag)),
    "sgn": _only_for_complex(torch.sgn, lambda z: torch.where(z == 0, z, z / z.abs())),
    "sum.dim_IntList": _only_for_complex(torch.sum, _complex_total),
    "exp": _only_for_complex(torch.exp, lambda z: _polar(z.real.exp(), z.imag)),
    "mm": _only_for_complex(torch.mm, _matrix_product),
    "bmm": _only_for_complex(torch.bmm, _matrix_product),
    "normal_": _only_for_complex(Tensor.normal_, _fill_normally),
    "angle": lambda z: z.imag.atan2(z.real) if z.is_complex() else (z < 0).to(z.dtype) * math.pi,
    "polar": _polar,
}
