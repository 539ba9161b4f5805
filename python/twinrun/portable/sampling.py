"""Random numbers of other distributions, made from uniform, normal and exponential ones."""

from __future__ import annotations

import math

import torch
from torch import Generator, Tensor

from twinrun.interpreter.wrapping import Function


def _blank(like: Tensor) -> Tensor:
    return like.new_empty(like.shape, dtype=torch.float64)


def _cauchy(
    x: Tensor, median: float = 0, sigma: float = 1, generator: Generator | None = None
) -> Tensor:
    angle = _blank(x).uniform_(-math.pi / 2, math.pi / 2, generator=generator)
    return x.copy_(median + sigma * angle.tan())


def _log_normal(
    x: Tensor, mean: float = 1, std: float = 2, generator: Generator | None = None
) -> Tensor:
    return x.copy_(_blank(x).normal_(mean, std, generator=generator).exp())


def _geometric(x: Tensor, p: float, generator: Generator | None = None) -> Tensor:
    rate = -torch.tensor(-p, dtype=torch.float64).log1p()
    return x.copy_((_blank(x).exponential_(generator=generator) / rate).ceil().clamp(min=1))


def _multinomial(
    weights: Tensor, count: int, replacement: bool = False, generator: Generator | None = None
) -> Tensor:
    is_valid = weights.isfinite().all() & (weights >= 0).all() & (weights > 0).any(-1).all()
    if not is_valid or weights.dim() > 2 or count <= 0:
        raise RuntimeError(
            "multinomial needs rows of finite weights that are not negative, with a sum above 0"
        )
    if replacement and count > 1:
        totals = weights.double().cumsum(-1)
        points = totals.new_empty((*weights.shape[:-1], count)).uniform_(generator=generator)
        return torch.searchsorted(totals, points * totals[..., -1:], right=True)
    # The classes race, each with an exponential time that its weight shortens.
    speeds = weights / _blank(weights).exponential_(generator=generator)
    return speeds.argmax(-1, keepdim=True) if count == 1 else speeds.topk(count).indices


def _gamma_in_float64(shape: Tensor, generator: Generator | None) -> Tensor:
    """By Marsaglia and Tsang. A shape below 1 is raised by 1, and the sample is scaled back."""
    shape = shape.double()
    d = torch.where(shape < 1, shape + 1, shape) - 1 / 3
    samples, is_open = d.clone(), d.isfinite() & (d > 0)
    while is_open.any():
        x = _blank(d).normal_(generator=generator)
        v = (1 + x / (9 * d).sqrt()) ** 3
        bound = x * x / 2 + d - d * v + d * v.log()
        accepts = is_open & (-_blank(d).exponential_(generator=generator) < bound)
        samples, is_open = torch.where(accepts, d * v, samples), is_open & ~accepts
    shrinking = (-_blank(d).exponential_(generator=generator) / shape).exp()
    return torch.where(shape < 1, samples * shrinking, samples)


def _gamma(shape: Tensor, generator: Generator | None = None) -> Tensor:
    return _gamma_in_float64(shape, generator).to(shape.dtype).clamp(torch.finfo(shape.dtype).tiny)


def _dirichlet(shape: Tensor, generator: Generator | None = None) -> Tensor:
    samples = _gamma_in_float64(shape, generator).clamp(torch.finfo(torch.float64).tiny)
    limits = torch.finfo(shape.dtype)
    shares = (samples / samples.sum(-1, keepdim=True)).to(shape.dtype)
    return shares.clamp(limits.tiny, 1 - limits.eps / 2)


def _binomial(count: Tensor, chance: Tensor, generator: Generator | None = None) -> Tensor:
    """Halves the trials in each round, by drawing where the middle one of them falls."""
    left, p = torch.broadcast_tensors(count.double(), chance.double())
    successes = torch.zeros_like(left)
    while (left >= 1).any():
        middle = ((left + 1) / 2).floor().clamp(min=1)
        below = _gamma_in_float64(middle, generator)
        place = below / (below + _gamma_in_float64((left + 1 - middle).clamp(min=1), generator))
        succeeds = (place < p) & (left >= 1)
        successes += middle * succeeds
        p = torch.where(succeeds, (p - place) / (1 - place), p / place)
        left = torch.where(succeeds, left - middle, middle - 1)
    return successes.to(count.dtype)


def _poisson(rate: Tensor, generator: Generator | None = None) -> Tensor:
    """Counts arrivals until the time `rate`, most of those that are expected in each round."""
    time, arrivals = rate.double(), _blank(rate).zero_()
    while (is_open := (time > 0) & time.isfinite()).any():
        batch = torch.where(is_open, time * 7 / 8, 0).floor().clamp(min=1)
        last = _gamma_in_float64(batch, generator)
        in_time = _binomial((batch - 1) * (last >= time), time / last, generator)
        arrivals += torch.where(last < time, batch, in_time) * is_open
        time = time - last
    return arrivals.to(rate.dtype)


BY_NAME: dict[str, Function] = {
    "cauchy_": _cauchy,
    "log_normal_": _log_normal,
    "geometric_": _geometric,
    "multinomial": _multinomial,
    "_standard_gamma": _gamma,
    "_sample_dirichlet": _dirichlet,
    "binomial": _binomial,
    "poisson": _poisson,
}
