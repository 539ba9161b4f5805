"""Composite ops that end in a kernel of one device, written in ops that autograd differentiates."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear, pad

from twinrun.interpreter.wrapping import Function
from twinrun.portable.decompositions import in_float64
from twinrun.probe.internals import pytorchs_decompositions


def _recurrent(op: object, is_packed: bool, x: Tensor, *others: Any) -> object:  # noqa: ANN401
    """One layer at a time, because PyTorch's decomposition leaves out the dropout between them."""
    batch_sizes, others = (others[:1], others[1:]) if is_packed else ((), others)
    state, weights, has_biases, layers, dropout, trains, has_two_directions, *layout = others
    has_cells, rows, count = isinstance(state, list), 1 + has_two_directions, len(weights) // layers
    last_states = []
    for layer in range(layers):
        own = [
            each[layer * rows : (layer + 1) * rows] for each in (state if has_cells else [state])
        ]
        # Without gradients, the decomposition would hand an LSTM to oneDNN.
        with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
            x, *last = pytorchs_decompositions()[op](
                torch.dropout(x, dropout, trains and layer > 0),
                *batch_sizes,
                own if has_cells else own[0],
                weights[layer * count : (layer + 1) * count],
                has_biases,
                1,
                0.0,
                trains,
                has_two_directions,
                *layout,
            )
        # In PyTorch 2.8, an LSTM's decomposition gives its states one dimension too many.
        last_states.append([new.reshape(old.shape) for new, old in zip(last, own, strict=True)])
    return x, *(torch.cat(each) for each in zip(*last_states, strict=True))


def _lstm_cell(
    x: Tensor,
    state: Sequence[Tensor],
    w_x: Tensor,
    w_h: Tensor,
    b_x: Tensor | None = None,
    b_h: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    admit, keep, new, show = (linear(x, w_x, b_x) + linear(state[0], w_h, b_h)).chunk(4, 1)
    cell = keep.sigmoid() * state[1] + admit.sigmoid() * new.tanh()
    return show.sigmoid() * cell.tanh(), cell


def _gru_cell(
    x: Tensor,
    state: Tensor,
    w_x: Tensor,
    w_h: Tensor,
    b_x: Tensor | None = None,
    b_h: Tensor | None = None,
) -> Tensor:
    of_x, of_state = linear(x, w_x, b_x).chunk(3, 1), linear(state, w_h, b_h).chunk(3, 1)
    new = (of_x[2] + (of_x[0] + of_state[0]).sigmoid() * of_state[2]).tanh()
    return (state - new) * (of_x[1] + of_state[1]).sigmoid() + new


def _rms_norm(
    x: Tensor, shape: Sequence[int], weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    if tuple(x.shape[-len(shape) :]) != tuple(shape):
        raise RuntimeError(f"rms_norm expects an input that ends in {shape}, but got {x.shape}")
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    power = wide.square().mean(list(range(-len(shape), 0)), keepdim=True)
    result = wide * (power + (torch.finfo(wide.dtype).eps if eps is None else eps)).rsqrt()
    return (result if weight is None else result * weight).to(x.dtype)


def _weight_norm(direction: Tensor, size: Tensor, dim: int = 0) -> Tensor:
    return direction * (size / torch.norm_except_dim(direction, 2, dim))


def _renorm(x: Tensor, p: float, dim: int, most: float) -> Tensor:
    """PyTorch's own formula for the gradient works in float64 on a CPU alone."""
    others = [each for each in range(x.dim()) if each != dim % x.dim()]
    norms = torch.linalg.vector_norm(x.double(), p, others, keepdim=True)
    return (x * torch.where(norms > most, most / (norms + 1e-7), 1)).to(x.dtype)


_ALWAYS_BY_PRODUCT = 1


def _distances(a: Tensor, b: Tensor, p: float = 2, mode: int | None = None) -> Tensor:
    is_large = max(a.size(-2), b.size(-2)) > 25
    if p != 2 or not (mode == _ALWAYS_BY_PRODUCT or (is_large and not mode)):
        return torch.linalg.vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), p, dim=-1)
    # As in PyTorch, a product spares the memory for all differences.
    squares = a.square().sum(-1).unsqueeze(-1) + b.square().sum(-1).unsqueeze(-2) - 2 * a @ b.mT
    return squares.clamp(min=torch.finfo(squares.dtype).tiny).sqrt()


def _pair_distances(x: Tensor, p: float = 2) -> Tensor:
    first, second = torch.triu_indices(len(x), len(x), 1, device=x.device)
    return torch.linalg.vector_norm(x[first] - x[second], p, dim=-1)


def _grid_sample(image: Tensor, grid: Tensor, *options: object) -> object:
    if image.dim() != 4:
        return torch.ops.aten.grid_sampler_3d(image, grid, *options)
    sample = pytorchs_decompositions()[torch.ops.aten.grid_sampler_2d.default]
    return in_float64(sample, image, grid, *options)


_MEAN_OF_BAG, _MAX_OF_BAG = 1, 2


def _embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scales_by_frequency: bool = False,
    mode: int = 0,
    is_sparse: bool = False,
    factors: Tensor | None = None,
    has_last_offset: bool = False,
    padding: int | None = None,
) -> tuple[Tensor, ...]:
    bags = len(offsets) - has_last_offset
    positions = torch.arange(len(indices), device=indices.device)
    bag_of = torch.searchsorted(offsets.long().contiguous(), positions, right=True) - 1
    counts = bag_of < bags
    if padding is not None:
        counts &= indices != padding % len(weight)
    bag_of = bag_of[counts]
    rows = torch.embedding(weight, indices[counts], -1, scales_by_frequency, is_sparse)
    if factors is not None:
        rows = rows * factors[counts].unsqueeze(1)
    sizes = torch.bincount(bag_of, minlength=bags)
    result = rows.new_zeros(bags, weight.size(1))
    if mode == _MAX_OF_BAG:
        cells = bag_of.unsqueeze(1).expand_as(rows)
        return (
            result.scatter_reduce(0, cells, rows, "amax", include_self=False),
            bag_of,
            sizes,
            sizes,
        )
    result = result.index_add(0, bag_of, rows)
    return (
        result / sizes.clamp(min=1).unsqueeze(1) if mode == _MEAN_OF_BAG else result,
        bag_of,
        sizes,
        sizes,
    )


# Stands for the logarithm of 0, whose gradient would be a NaN.
_IMPOSSIBLE = -1e30


def _ctc_loss(
    scores: Tensor,
    targets: Tensor,
    frames: Tensor | Sequence[int],
    lengths: Tensor | Sequence[int],
    blank: int = 0,
    reduction: int = 1,
    zeroes_infinity: bool = False,
) -> Tensor:
    is_batched = scores.dim() == 3
    frames, lengths = (
        torch.as_tensor(each).to(scores.device).reshape(-1) for each in (frames, lengths)
    )
    wide = (scores if is_batched else scores.unsqueeze(1)).double()
    if (frames > len(wide)).any():
        raise RuntimeError(f"ctc_loss has {len(wide)} frames, and an input length above that.")
    if targets.dim() == 1:
        targets = torch.nn.utils.rnn.pad_sequence(
            list(targets.split(lengths.tolist() if is_batched else len(targets))), batch_first=True
        )
    targets = targets.to(scores.device, torch.int64)
    # A path goes through the labels, with a blank before, between and after them.
    states = targets.new_full((len(targets), 2 * targets.size(1) + 1), blank)
    is_label = torch.arange(targets.size(1), device=scores.device) < lengths.unsqueeze(1)
    states[:, 1::2] = torch.where(is_label, targets, blank)
    may_skip = states != pad(states, (2, 0), value=blank)[:, :-2]
    emitted = wide.gather(2, states.expand(len(wide), -1, -1)).clamp(min=_IMPOSSIBLE)
    paths = pad(wide.new_zeros(len(states), 1), (0, states.size(1) - 1), value=_IMPOSSIBLE)
    for frame, of_frame in enumerate(emitted):
        shifted = pad(paths, (2, 0), value=_IMPOSSIBLE)
        ways = [paths, shifted[:, 1:-1], torch.where(may_skip, shifted[:, :-2], _IMPOSSIBLE)]
        paths = torch.where(
            (frame < frames).unsqueeze(1), torch.stack(ways).logsumexp(0) + of_frame, paths
        )
    ends = torch.stack([2 * lengths, 2 * lengths + 1], 1).long()
    losses = -pad(paths, (1, 0), value=_IMPOSSIBLE).gather(1, ends).logsumexp(1)
    # PyTorch's gradient has the probabilities added to it, which a log_softmax takes out again.
    is_frame = torch.arange(len(wide), device=scores.device).unsqueeze(1) < frames
    mass = (wide.exp().sum(2) * is_frame).sum(0)
    losses = losses + (mass - mass.detach())
    losses = torch.where(losses > -_IMPOSSIBLE / 2, 0 if zeroes_infinity else math.inf, losses)
    if reduction == 0:
        return (losses if is_batched else losses[0]).to(scores.dtype)
    return ((losses / lengths.clamp(min=1)).mean() if reduction == 1 else losses.sum()).to(
        scores.dtype
    )


def _kaiser_window(
    length: int, is_periodic: bool = True, beta: float = 12, **options: object
) -> Tensor:
    """The probe does not tap factories, and this is the one that computes without other ops."""
    window = torch.ones(length, **options)
    count = length + is_periodic
    places = torch.linspace(-1, 1, count, dtype=torch.float64, device=window.device)[:length]
    # Bessel's I0 by its series. The last element is for the window's centre.
    quarter_squares = pad(1 - places.square(), (0, 1), value=1) * (beta * beta / 4)
    total = torch.ones_like(quarter_squares)
    for k in range(30 + math.ceil(abs(beta)), 0, -1):
        total = 1 + total * quarter_squares / (k * k)
    return window.copy_(total[:-1] / total[-1]) if length > 1 else window


def composites() -> dict[str, Function]:
    recurrent = {
        f"{name}.{form}": partial(
            _recurrent, getattr(getattr(torch.ops.aten, name), form), form == "data"
        )
        for name in ("lstm", "gru", "rnn_tanh", "rnn_relu")
        for form in ("input", "data")
    }
    return recurrent | {
        "lstm_cell": _lstm_cell,
        "gru_cell": _gru_cell,
        "rms_norm": _rms_norm,
        "_weight_norm": _weight_norm,
        **{f"kaiser_window{form}": _kaiser_window for form in ("", ".periodic", ".beta")},
        "renorm": _renorm,
        "cdist": _distances,
        "pdist": _pair_distances,
        "grid_sampler": _grid_sample,
        "embedding_bag": _embedding_bag,
        "embedding_bag.padding_idx": _embedding_bag,
        "ctc_loss.IntList": _ctc_loss,
        "ctc_loss.Tensor": _ctc_loss,
    }
