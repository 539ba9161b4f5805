"""Checks the portable ops one by one, with their gradients, in float32 and in bfloat16.

portable_ops.py FILE           with stock kernels, saves float64 results and PyTorch's own errors
portable_ops.py FILE DEVICE    with `--kernels portable`, compares with those

An op fails if its error is more than twice PyTorch's, or if the device's bits are not the CPU's.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy
import torch
from torch import Tensor
from torch.nn import functional as f

Shape = tuple[int, ...]
LINE, TABLE, IMAGE, VOLUME = (2000,), (37, 300), (3, 8, 11, 14), (2, 4, 5, 6, 7)
HEADS, LONG_HEADS = (2, 4, 19, 16), (1, 1, 150, 8)


def classes(like: Tensor, count: int, *shape: int) -> Tensor:
    return torch.from_numpy(numpy.random.default_rng(1).integers(count, size=shape)).to(like.device)


def on_interval(
    function: Callable[[Tensor], Tensor], low: float, high: float
) -> Callable[[Tensor], Tensor]:
    """The inputs are exact in every type, so that only the function's own error counts."""
    return lambda x: function(x.clamp(low, high))


def ctc_loss(scores: Tensor) -> Tensor:
    wide = scores.to(torch.promote_types(scores.dtype, torch.float32))
    return f.ctc_loss(
        wide.log_softmax(2), classes(scores, 5, 3, 4) + 1, [12, 12, 9], [4, 2, 3], reduction="none"
    )


def widened(function: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """For ops that PyTorch lacks in bfloat16."""
    return lambda x: function(x.to(torch.promote_types(x.dtype, torch.float32))).to(x.dtype)


EVERYWHERE = "exp exp2 expm1 sin cos tan atan sinh cosh tanh asinh erf erfc sigmoid reciprocal"
ABOVE_ZERO = "log log2 log10 log1p sqrt rsqrt lgamma digamma"
ACTIVATIONS = "gelu silu mish elu softplus hardswish hardsigmoid leaky_relu logsigmoid softsign"
# PyTorch's own float64 gradients of these have no more than nine digits.
ROUGH_IN_PYTORCH = "digamma", "hardsigmoid"
CASES: dict[str, tuple[Callable[..., Tensor], list[Shape]]] = {
    **{name: (getattr(torch, name), [LINE]) for name in EVERYWHERE.split()},
    **{name: (on_interval(getattr(torch, name), 2**-6, 9), [LINE]) for name in ABOVE_ZERO.split()},
    **{
        name: (on_interval(getattr(torch, name), -63 / 64, 63 / 64), [LINE])
        for name in ("asin", "acos", "atanh", "erfinv")
    },
    **{name: (getattr(f, name), [LINE]) for name in ACTIVATIONS.split()},
    "gelu by tanh": (partial(f.gelu, approximate="tanh"), [LINE]),
    "pow": (lambda a, b: a.abs().pow(b), [LINE, LINE]),
    "atan2": (torch.atan2, [LINE, LINE]),
    "add": (partial(torch.add, alpha=0.3), [TABLE, (300,)]),
    "addcdiv": (partial(torch.addcdiv, value=0.3), [LINE, LINE, LINE]),
    "lerp": (torch.lerp, [LINE, LINE, LINE]),
    "remainder": (torch.remainder, [LINE, LINE]),
    "sum": (lambda x: x.sum(1), [(20, 9000)]),
    "mean": (lambda x: x.mean((0, 2)), [(30, 50, 7)]),
    "columns": (lambda x: x.sum(0), [(300, 150)]),
    "std": (lambda x: x.std(1), [TABLE]),
    "norm": (lambda x: x.norm(3, 1), [TABLE]),
    "renorm": (lambda x: x.renorm(2, 0, 25), [TABLE]),
    "masked sum": (lambda x, y: x.index_put((x > 0,), y[0], accumulate=True), [LINE, LINE]),
    "cumsum": (lambda x: x.cumsum(1), [TABLE]),
    "logsumexp": (lambda x: x.logsumexp(0), [TABLE]),
    "softmax": (lambda x: x.softmax(1), [TABLE]),
    "log_softmax": (lambda x: x.log_softmax(1), [IMAGE]),
    "cross_entropy": (
        lambda x: f.cross_entropy(x, classes(x, 300, 37), reduction="none", label_smoothing=0.125),
        [TABLE],
    ),
    "huber_loss": (partial(f.huber_loss, reduction="none"), [LINE, LINE]),
    "ctc_loss": (ctc_loss, [(12, 3, 6)]),
    "linear": (f.linear, [(70, 1100), (33, 1100), (33,)]),
    "large tiles": (torch.bmm, [(128, 65, 3), (128, 3, 66)]),
    "mv": (torch.mv, [TABLE, (300,)]),
    "conv1d": (partial(f.conv1d, stride=3, dilation=2), [(2, 6, 40), (5, 6, 3)]),
    "conv2d": (partial(f.conv2d, stride=2, padding=1, groups=2), [IMAGE, (12, 4, 3, 3), (12,)]),
    "conv3d": (partial(f.conv3d, padding=(0, 1, 2)), [VOLUME, (3, 4, 2, 3, 3)]),
    "depthwise": (partial(f.conv2d, padding=2, groups=8), [IMAGE, (8, 1, 5, 5)]),
    "transposed": (
        partial(f.conv_transpose2d, stride=2, padding=1, output_padding=1),
        [IMAGE, (8, 5, 3, 3)],
    ),
    "attention": (
        partial(f.scaled_dot_product_attention, enable_gqa=True),
        [HEADS, (2, 2, 23, 16), (2, 2, 23, 16)],
    ),
    "long attention": (
        f.scaled_dot_product_attention,
        [(1, 1, 4, 8), (1, 1, 3000, 8), (1, 1, 3000, 8)],
    ),
    "causal attention": (partial(f.scaled_dot_product_attention, is_causal=True), [LONG_HEADS] * 3),
    "batch_norm": (
        lambda x, w, b: f.batch_norm(x, None, None, w, b, True),
        [(3, 40, 6, 6), (40,), (40,)],
    ),
    "layer_norm": (lambda x, w, b: f.layer_norm(x, (300,), w, b), [TABLE, (300,), (300,)]),
    "group_norm": (lambda x, w: f.group_norm(x, 4, w), [(3, 40, 6, 6), (40,)]),
    "rms_norm": (lambda x, w: f.rms_norm(x, (300,), w, 1e-6), [TABLE, (300,)]),
    "max_pool": (partial(f.max_pool2d, kernel_size=3, stride=1), [IMAGE]),
    "avg_pool": (
        partial(f.avg_pool2d, kernel_size=3, stride=2, padding=1, ceil_mode=True),
        [IMAGE],
    ),
    "wide avg_pool": (partial(f.avg_pool2d, kernel_size=7), [IMAGE]),
    "adaptive_avg_pool": (widened(partial(f.adaptive_avg_pool3d, output_size=3)), [VOLUME]),
    **{
        mode: (partial(f.interpolate, size=(17, 9), mode=mode), [IMAGE])
        for mode in ("nearest", "bilinear", "bicubic")
    },
    "bicubic by nearly 1": (
        partial(f.interpolate, scale_factor=(1.05, 1.5), mode="bicubic"),
        [IMAGE],
    ),
    "cdist": (
        widened(
            lambda x: torch.cdist(
                x + 8, x + 8.125, compute_mode="donot_use_mm_for_euclid_dist"
            ).detach()
        ),
        [TABLE],
    ),
    "complex product": (
        widened(lambda x: (torch.view_as_complex(x) @ torch.view_as_complex(x).mH).abs()),
        [(9, 30, 2)],
    ),
    "antialiased": (
        widened(partial(f.interpolate, size=5, mode="bilinear", antialias=True)),
        [IMAGE],
    ),
    "grid_sample": (
        lambda x, grid: f.grid_sample(x, grid / 4, align_corners=False),
        [IMAGE, (3, 5, 5, 2)],
    ),
    "crowded embedding": (lambda x: f.embedding(classes(x, 2, 5000), x), [(2, 40)]),
    "embedding_bag": (lambda x: f.embedding_bag(classes(x, 37, 9, 5), x), [TABLE]),
    "qr": (widened(lambda x: torch.linalg.qr(x).Q), [(20, 12)]),
    "cholesky": (widened(lambda x: torch.linalg.cholesky(x @ x.T)), [(12, 40)]),
    "histc": (widened(lambda x: x.detach().histc(7, -3, 4)), [LINE]),
    "kaiser_window": (
        lambda x: torch.kaiser_window(len(x), dtype=x.dtype, device=x.device),
        [LINE],
    ),
    "rfft": (widened(lambda x: torch.fft.rfft(x).abs()), [(5, 60)]),
}


def results_of(name: str, dtype: torch.dtype, given_as: torch.dtype, device: str) -> list[Tensor]:
    """The op's result and its gradients, for inputs that are exact in `given_as`."""
    chance = numpy.random.default_rng(0)

    def numbers(shape: Shape) -> Tensor:
        return torch.from_numpy(chance.normal(0, 1.5, shape)).to(given_as).to(device, dtype)

    function, shapes = CASES[name]
    inputs = [numbers(shape).requires_grad_() for shape in shapes]
    result = function(*inputs)
    if result.requires_grad:
        result.backward(numbers(result.shape).to(result.dtype))
    return [each.detach().cpu() for each in (result, *(x.grad for x in inputs)) if each is not None]


def error_of(result: Tensor, truth: Tensor) -> float:
    exact = truth.numpy()
    return float(numpy.linalg.norm(result.double().numpy() - exact) / numpy.linalg.norm(exact))


def save_reference(file: str) -> None:
    reference = {}
    for name in CASES:
        for dtype in (torch.float32, torch.bfloat16):
            truths = results_of(name, torch.float64, dtype, "cpu")
            errors = list(map(error_of, results_of(name, dtype, dtype, "cpu"), truths))
            reference[name, dtype] = truths, errors
    torch.save(reference, file)


def problems_of(
    name: str, dtype: torch.dtype, truths: list[Tensor], errors: list[float], device: str
) -> list[str]:
    results = results_of(name, dtype, dtype, device)
    problems = [
        f"result {number} is off by {error_of(result, truth):.2g}, and PyTorch's by {stock:.2g}"
        for number, (result, truth, stock) in enumerate(zip(results, truths, errors, strict=True))
        if not error_of(result, truth) <= 2 * stock
    ]
    if device != "cpu" and not all(
        map(torch.equal, results, results_of(name, dtype, dtype, "cpu"))
    ):
        problems.append("its bits are not the CPU's")
    if dtype == torch.float32:
        in_float64 = results_of(name, torch.float64, dtype, device)
        if not max(map(error_of, in_float64, truths)) < (
            1e-7 if name in ROUGH_IN_PYTORCH else 1e-13
        ):
            problems.append("it is off in float64")
    return [f"FAILED  portable {name} in {dtype} on {device}: {each}" for each in problems]


def main() -> int:
    if len(sys.argv) == 2:
        save_reference(sys.argv[1])
        return 0
    reference = torch.load(sys.argv[1]).items()
    problems = [
        each
        for case, (truths, errors) in reference
        for each in problems_of(case[0], case[1], truths, errors, sys.argv[2])
    ]
    print("\n".join(problems) or f"ok  {len(CASES)} portable ops on {sys.argv[2]}")
    return len(problems) > 0


if __name__ == "__main__":
    sys.exit(main())
