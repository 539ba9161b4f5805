"""The factorisations that orthogonal initialisation, Gaussians and linear attention need.

They are for real matrices, and are run in float64.
"""

from __future__ import annotations

import torch
from torch import Tensor

from twinrun.interpreter.wrapping import Function


def _reflect(matrix: Tensor, normal: Tensor) -> None:
    matrix -= 2 * normal * (normal * matrix).sum(-2, keepdim=True)


def _qr(matrix: Tensor, mode: str = "reduced") -> object:
    """By Householder's reflections, with the signs that LAPACK chooses."""
    if matrix.is_complex():
        return torch.linalg.qr(matrix, mode)  # Which is then reported as not portable.
    rows, columns = matrix.shape[-2:]
    r = matrix.clone()
    normals = []
    for at in range(min(rows - 1, columns)):
        normal = r[..., at:, at : at + 1].clone()
        has_tail = (normal[..., 1:, :] != 0).any(-2, keepdim=True)
        normal[..., :1, :] += normal.norm(dim=-2, keepdim=True).copysign(normal[..., :1, :])
        normals.append(torch.where(has_tail, normal / normal.norm(dim=-2, keepdim=True), 0))
        _reflect(r[..., at:, at:], normals[-1])
    kept = rows if mode == "complete" else min(rows, columns)
    q = torch.eye(rows, kept, dtype=r.dtype, device=r.device).repeat(*r.shape[:-2], 1, 1)
    for at, normal in reversed(list(enumerate(normals))):
        _reflect(q[..., at:, at:], normal)
    return q.new_empty(0) if mode == "r" else q, r[..., :kept, :].triu()


def _solve_triangular(
    a: Tensor, b: Tensor, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """By substitution. It is first turned into a lower triangle on the left."""
    if not left:
        return _solve_triangular(a.mT, b.mT, not upper, True, unitriangular).mT
    if upper:
        return _solve_triangular(a.flip(-2, -1), b.flip(-2), False, True, unitriangular).flip(-2)
    if not a.size(-2) == a.size(-1) == b.size(-2):
        raise RuntimeError(f"Cannot solve a triangle of shape {a.shape} for {b.shape}.")
    x = b.new_empty(*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *b.shape[-2:]).copy_(b)
    for at in range(a.size(-1)):
        row = x[..., at : at + 1, :]
        row -= a[..., at : at + 1, :at] @ x[..., :at, :]
        if not unitriangular:
            row /= a[..., at : at + 1, at : at + 1]
    return x


def _cholesky(matrix: Tensor, upper: bool = False, check_errors: bool = False) -> object:
    """Also returns the order of the first minor that is not positive, or 0."""
    if matrix.is_complex():
        return torch.linalg.cholesky_ex(matrix, upper=upper, check_errors=check_errors)
    factor = (matrix.mT if upper else matrix).tril()
    failures = factor.new_zeros(factor.shape[:-2], dtype=torch.int32)
    for at in range(factor.size(-1)):
        column = factor[..., at:, at : at + 1]
        column -= factor[..., at:, :at] @ factor[..., at : at + 1, :at].mT
        failures.masked_fill_((failures == 0) & ~(column[..., 0, 0] > 0), at + 1)
        column /= column[..., :1, :].sqrt()
    if check_errors and failures.any():
        raise torch.linalg.LinAlgError("The matrix is not positive-definite.")
    return factor.mT if upper else factor, failures


BY_NAME: dict[str, Function] = {
    "linalg_qr": _qr,
    "linalg_solve_triangular": _solve_triangular,
    "linalg_cholesky_ex": _cholesky,
}
