"""GPU training that parts from its twin in one way, which the argument names.

The line to blame ends in a comment with that name. The variable TWIN is 0 in run A and 1 in run B.
"""

import os
import sys

import torch
from features import a_paged_optimizer, batch, learn, perceptron, warmed_up
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

TWIN = int(os.environ.get("TWIN", "0"))


def train(model, loss_of):
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(3):
        learn(optimizer, loss_of(model))


def replay(work, before_each=lambda turn: None):
    warmed_up(work)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    for turn in range(4):
        before_each(turn)
        graph.replay()


def unseeded():
    x = batch()
    torch.cuda.seed()
    train(nn.Linear(32, 1).cuda(), lambda model: model(functional.dropout(x)).mean())  # unseeded


def uninitialized():
    torch.full((48, 32), float(TWIN), device="cuda")  # Its memory is handed out again.
    x = torch.empty(48, 32, device="cuda")  # uninitialized
    train(perceptron(), lambda model: model(x).mean())


def reordered():
    rows = torch.arange(64.0, device="cuda").flip(0) if TWIN else torch.arange(64.0, device="cuda")
    x = torch.from_dlpack(torch.to_dlpack(rows))
    train(nn.Linear(64, 1).cuda(), lambda model: model(x * 2).mean())  # reordered


def upsampling():
    def loss_of(model):
        coarse = model(torch.randn(4, 3, 32, 32, device="cuda"))
        return functional.interpolate(coarse, 256, mode="bilinear").sin().mean()  # upsampling

    train(nn.Conv2d(3, 8, 1).cuda(), loss_of)


def recomputed():
    def tail(x):
        return functional.interpolate(x.relu(), scale_factor=8, mode="bicubic")  # recomputed

    def loss_of(model):
        hidden = model(torch.randn(4, 3, 32, 32, device="cuda")).tanh().tanh().tanh()
        return checkpoint(tail, hidden, use_reentrant=True).sin().mean()

    train(nn.Conv2d(3, 8, 1).cuda(), loss_of)


def attention():
    def loss_of(model):
        parts = model(torch.randn(2, 4, 1024, 64, device="cuda")).bfloat16().chunk(3, -1)
        return functional.scaled_dot_product_attention(*parts).float().sin().sum()  # attention

    train(nn.Linear(64, 3 * 64).cuda(), loss_of)


def lower_right():
    """As jagged tensors do, this bias goes past the ops that other attention calls."""
    from torch.nn.attention.bias import causal_lower_right

    def loss_of(model):
        query, *rest = model(torch.randn(2, 4, 1024, 64, device="cuda")).chunk(3, -1)
        parts = query[:, :, 512:], *rest, causal_lower_right(512, 1024)
        return functional.scaled_dot_product_attention(*parts).sin().sum()  # lower_right

    train(nn.Linear(64, 3 * 64).cuda(), loss_of)


def paged():
    a_paged_optimizer()


def in_a_graph():
    model, x = perceptron(), torch.randn(20_000, 32, device="cuda")
    optimizer = torch.optim.Adam(model.parameters(), capturable=True)
    cells = torch.arange(len(x), device="cuda")

    def step():
        sums = torch.zeros_like(x).index_add(0, cells, model(x))  # in_a_graph
        learn(optimizer, functional.interpolate(sums[None, :8], 32, mode="linear").sin().mean())

    replay(step, lambda turn: cells.remainder_(8) if turn == 2 else None)


def seeded_between_replays():
    model, x = nn.Linear(32, 1).cuda(), batch()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

    def step():
        learn(optimizer, model(functional.dropout(x)).mean())  # seeded_between_replays

    replay(step, lambda turn: torch.cuda.manual_seed(TWIN) if turn == 1 else None)


def triton():
    from triton_kernel import doubled

    train(perceptron(), lambda model: model(doubled(batch())).mean())


def benchmark():
    torch.backends.cudnn.benchmark = True
    x = torch.randn(2, 32, 16, 16, device="cuda")
    train(nn.Conv2d(32, 8, 3).cuda(), lambda model: model(x).sin().mean())  # benchmark


torch.manual_seed(0)
torch.backends.cudnn.deterministic = True
globals()[sys.argv[1]]()
