"""What the portable kernels promise besides equal hashes. Each argument names a check to run."""

import math
import sys

import torch
from torch import nn
from torch.nn import functional as f
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

DEVICE = torch.empty(0).device


def rows_do_not_depend_on_their_batch():
    layers = nn.Linear(150, 70), nn.LayerNorm(70), nn.GELU(), nn.Linear(70, 9), nn.LogSoftmax(-1)
    for dtype in (torch.float32, torch.bfloat16):
        model, x = nn.Sequential(*layers).to(dtype), torch.randn(5, 7, 150, dtype=dtype)
        whole = model(x)
        assert torch.equal(whole[3, 2], model(x[3, 2]))
        assert torch.equal(whole[:, 1:3], model(x[:, 1:3]))
    convolution, images = nn.Conv2d(20, 7, 3, padding=1), torch.randn(3, 20, 6, 5)
    alone = convolution(images[1:2].contiguous(memory_format=torch.channels_last))
    assert torch.equal(convolution(images)[1:2], alone)


def decoding_equals_one_pass():
    query, key, value = torch.randn(3, 1, 2, 200, 16)
    whole = f.scaled_dot_product_attention(query, key, value, is_causal=True)
    is_seen = torch.ones(200, 200, dtype=torch.bool).tril()
    by_hand = (query @ key.mT).masked_fill(~is_seen, -math.inf).softmax(-1) @ value
    for end in (1, 33, 129, 200):
        last, keys, values = query[:, :, end - 1 : end], key[:, :, :end], value[:, :, :end]
        assert torch.equal(
            f.scaled_dot_product_attention(last, keys, values), whole[:, :, end - 1 : end]
        )
        assert torch.equal((last @ keys.mT).softmax(-1) @ values, by_hand[:, :, end - 1 : end])
    padded = [f.pad(each, (0, 0, 13, 0), value=1) for each in (query, key, value)]
    after_padding = f.scaled_dot_product_attention(*padded, f.pad(is_seen, (13, 0, 13, 0)))
    assert torch.equal(after_padding[:, :, 13:], whole)


def assert_uniform(numbers):
    """Kolmogorov and Smirnov's test at a level of 0.1%, and no correlation between neighbours."""
    numbers = numbers.double().flatten()
    count = len(numbers)
    assert (numbers.sort().values - torch.linspace(0, 1, count)).abs().max() < 1.95 / count**0.5
    assert abs(((numbers[1:] - 0.5) * (numbers[:-1] - 0.5)).mean()) < 3.3 / 12 / count**0.5


def numbers_have_their_distributions():
    count = 20000
    blank = torch.empty(count)
    assert_uniform(torch.rand(count))
    assert_uniform(torch.stack([torch.rand(()) for _ in range(500)]))
    assert_uniform(torch.special.ndtr(torch.randn(count)))
    assert_uniform(torch.special.ndtr(torch.randn(count, dtype=torch.float64)))
    assert_uniform(1 - (-2 * blank.exponential_(2)).exp())
    assert_uniform(blank.cauchy_().atan() / math.pi + 0.5)
    assert_uniform((torch.randint(-3, 4, (count,)) + 3 + torch.rand(count)) / 7)
    assert_uniform(torch.randperm(count) / count)
    assert_uniform(torch.distributions.Beta(0.5, 1.0).sample((count,)).sqrt())
    weights = torch.tensor([0.0, 1, 3])
    for numbers, mean, variance in [
        (f.dropout(torch.ones(count), 0.2), 1, 0.25),
        (blank.clone().bernoulli_(0.3), 0.3, 0.21),
        (blank.clone().geometric_(0.25), 4, 12),
        (weights.multinomial(count, True), 1.75, 0.1875),
        (weights.expand(count, 3).multinomial(1), 1.75, 0.1875),
        (torch.poisson(torch.full((2000,), 30.0)), 30, 30),
    ]:
        assert abs(numbers.double().mean() - mean) < 3.3 * (variance / len(numbers)) ** 0.5
        assert abs(numbers.double().var() / variance - 1) < 0.1


def a_saved_state_restores_the_numbers():
    module = torch.cuda if DEVICE.type == "cuda" else torch
    own = torch.Generator(DEVICE).manual_seed(3)
    for generator, get, put in [
        (None, module.get_rng_state, module.set_rng_state),
        (own, own.get_state, own.set_state),
    ]:
        torch.rand(3, device="cpu")
        state = get()
        first = [torch.randn(9, generator=generator) for _ in range(2)]
        put(state)
        assert all(torch.equal(each, torch.randn(9, generator=generator)) for each in first)
        assert not torch.equal(*first)
    on_cpu = torch.rand(5, generator=torch.Generator("cpu").manual_seed(3), device="cpu")
    assert torch.equal(torch.rand(5, generator=own.manual_seed(3)).cpu(), on_cpu)
    x = torch.ones(50, requires_grad=True)
    dropped = checkpoint(lambda x: f.dropout(x) * 1, x, use_reentrant=True)
    dropped.sum().backward()
    assert torch.equal(x.grad, dropped)


def rewinding_the_cpu_repeats_only_the_cpus_numbers():
    def drawn_in_a_fork():
        with torch.random.fork_rng(devices=[]):
            return torch.rand(4)

    assert torch.equal(drawn_in_a_fork(), drawn_in_a_fork()) == (DEVICE.type == "cpu")


def layers_keep_their_options():
    x = torch.randn(6, 2, 4)
    for kind in (nn.LSTM, nn.GRU, nn.RNN):
        layer = kind(4, 5, 2, dropout=0.5, bidirectional=True)
        packed = nn.utils.rnn.pack_padded_sequence(x, [6, 6])
        assert not torch.equal(layer(x)[0], layer.eval()(x)[0])
        torch.testing.assert_close(layer(packed)[1], layer(x)[1])
    heads = torch.randn(1, 2, 3, 4, requires_grad=True)
    with sdpa_kernel(SDPBackend.MATH):
        attended = f.scaled_dot_product_attention(heads, heads, heads).square().sum()
    torch.autograd.grad(attended, heads, create_graph=True)[0].square().sum().backward()
    assert heads.grad.any()


def trained(optimizer_class, **options):
    torch.manual_seed(0)
    weight = torch.randn(300, requires_grad=True)
    optimizer = optimizer_class([weight], lr=0.01, weight_decay=0.1, **options)
    for _ in range(20):
        weight.grad = torch.randn(300)
        optimizer.step()
    return weight


def the_forms_of_an_optimizer_agree():
    for kind, options in [
        (torch.optim.Adam, {"amsgrad": True}),
        (torch.optim.AdamW, {"maximize": True}),
        (torch.optim.SGD, {"momentum": 0.9, "nesterov": True}),
        (torch.optim.Adagrad, {"lr_decay": 0.1}),
    ]:
        plain = trained(kind, **options)
        torch.testing.assert_close(trained(kind, foreach=True, **options), plain)
        torch.testing.assert_close(trained(kind, fused=True, **options), plain)


def special_values_are_kept():
    inf, nan = math.inf, math.nan
    x = torch.tensor([-inf, -1, -0.0, 0, 1, inf, nan])
    e, quarter = math.e, math.pi / 4
    for result, expected in [
        (x.exp(), [0, 1 / e, 1, 1, e, inf, nan]),
        (x.log(), [nan, nan, -inf, -inf, 0, inf, nan]),
        (x.log1p(), [nan, -inf, 0, 0, math.log(2), inf, nan]),
        (x.atan(), [-2 * quarter, -quarter, 0, 0, quarter, 2 * quarter, nan]),
        (x.erfinv(), [nan, -inf, 0, 0, inf, nan, nan]),
        (x ** torch.tensor(-3.0), [0, -1, -inf, inf, 1, 0, nan]),
        (x ** torch.tensor(0.0), [1] * 7),
        (x.relu(), [0, 0, 0, 0, 1, inf, nan]),
    ]:
        torch.testing.assert_close(result, torch.tensor(expected, dtype=x.dtype), equal_nan=True)
    assert (10 ** torch.arange(16.0, dtype=torch.float64)).tolist() == [10.0**n for n in range(16)]
    counts = torch.tensor([1.5, 2.5])
    assert counts.cumsum(0, dtype=torch.int32).tolist() == [1, 3]
    assert counts.sum(dtype=torch.int64) == 3
    assert torch.tensor([1.0, 2, 2, 0, 2]).topk(2).indices.tolist() == [1, 2]


def wrong_arguments_still_raise():
    x = torch.ones(2, 3)
    for mistake in [
        lambda: x @ x,
        lambda: x + x.T,
        lambda: x[0].add_(x),
        lambda: x.long().mul_(0.5),
        lambda: x.sum(2),
        lambda: f.binary_cross_entropy(x * 2, x),
        lambda: f.linear(x, x, x[:, 0].double()),
        lambda: f.conv1d(x, torch.ones(1, 2, 5)),
        lambda: f.layer_norm(x, (2,)),
        lambda: x.uniform_(1, 0),
    ]:
        try:
            mistake()
        except (RuntimeError, IndexError):
            continue
        raise AssertionError(f"line {mistake.__code__.co_firstlineno} raised nothing")


for name in sys.argv[1:]:
    torch.manual_seed(0)
    globals()[name]()
