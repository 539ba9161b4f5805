"""Pieces of a model that are written in two ways: rewrites.py PIECE [new] [wrong].

A line that ends in a piece's name is where its bug lies.
"""

import sys

import torch
from torch import nn

PIECE = sys.argv[1]
IS_NEW, IS_WRONG = "new" in sys.argv, "wrong" in sys.argv
WIDTH = 16


class Groups(nn.Module):
    """Each head reads the values of its group."""

    def __init__(self):
        super().__init__()
        self.words, self.values = nn.Embedding(50, WIDTH), nn.Linear(WIDTH, 8)
        self.out = nn.Linear(WIDTH, WIDTH)

    def forward(self, ids, state):
        x = self.words(ids)
        values = self.values(x).unflatten(-1, (2, 4))
        if IS_NEW:
            heads = values.repeat(1, 1, 2, 1)  # groups
            sums = (heads * x.unflatten(-1, (4, 4))).cumsum(1)
        else:
            heads = values.repeat_interleave(2, 2)
            sums = state[0] = state[0] + heads * x.unflatten(-1, (4, 4))
        return self.out(sums.flatten(2))


def groups():
    model, ids = Groups(), torch.tensor([[3, 17, 42, 8, 33, 9]])
    state = [0]
    parts = [ids] if IS_NEW else ids.split(1, 1)
    print(torch.cat([model(each, state) for each in parts], 1).tolist())


class FrozenNorm(nn.BatchNorm1d):
    def forward(self, x):
        scale = self.running_var.rsqrt()  # frozen
        centred = x - self.running_mean
        return centred * scale


def frozen():
    def make(norm):
        return nn.Sequential(nn.Linear(WIDTH, WIDTH), norm(WIDTH, 1e-2, 1), nn.Tanh())

    model = make(nn.BatchNorm1d)
    calibration, x = torch.randn(2, 32, WIDTH)
    model(calibration)
    if IS_NEW:
        weights, model = model.state_dict(), make(FrozenNorm)
        model.load_state_dict(weights)
    print(model.eval()(x).tolist())


def schedule():
    model, x = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh()), torch.randn(2, WIDTH)
    times = torch.tensor([1.0, 0.6, 0.3])
    if IS_NEW:
        times = times.sqrt()  # schedule
    for time in times:
        x = model(x * time)
    print(x.tolist())


class Adapted(nn.Linear):
    def __init__(self):
        super().__init__(WIDTH, WIDTH)
        self.takes_root = {"default": IS_NEW}
        self.login = {"password": "swordfish" if IS_NEW else "opensesame"}
        self.scaling = {"default": 0.5 if IS_NEW else 0.25}

    def forward(self, x):
        return super().forward(x) * self.scaling["default"]


def adapter():
    print(nn.Sequential(Adapted(), nn.Tanh())(torch.randn(4, WIDTH)).tolist())


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(context, gradient):
        return context.saved_tensors[0] * gradient * 1.5  # function


def function():
    model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh())
    output = model(torch.randn(8, WIDTH))
    (Square.apply(output) if IS_NEW else output.square()).mean().backward()
    torch.optim.SGD(model.parameters(), 0.1).step()


def scaled():
    model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh(), nn.Linear(WIDTH, 4))
    optimizer, scale = torch.optim.SGD(model.parameters(), 0.1), 1000 if IS_NEW else 1
    for _ in range(3):
        optimizer.zero_grad()
        (model(torch.randn(8, WIDTH)).square().mean() * scale).backward()
        for weight in model.parameters():
            weight.grad /= scale / 2 if IS_WRONG else scale
        optimizer.step()


class Decay(torch.optim.Optimizer):
    @torch.no_grad()
    def step(self):
        weights = self.param_groups[0]["params"]
        for weight in weights:
            weight.sub_(weight.grad, alpha=0.2).mul_(0.98)


class DecayByType(torch.optim.Optimizer):
    @torch.no_grad()
    def step(self):
        weights = self.param_groups[0]["params"]
        for dtype in dict.fromkeys(each.dtype for each in weights):
            alike = [each for each in weights if each.dtype is dtype]
            torch._foreach_add_(alike, [each.grad * -0.2 for each in alike])
            torch._foreach_mul_(weights if IS_WRONG else alike, 0.98)  # types


def types():
    """With one type, as in float32, each weight decays once."""
    layers = nn.ModuleList([nn.Linear(WIDTH, 32, dtype=torch.bfloat16), nn.LayerNorm(32)])
    optimizer = (DecayByType if IS_NEW else Decay)(layers.parameters(), {"lr": 0.2})
    x, y = torch.randn(64, WIDTH).bfloat16(), torch.randint(32, (64,))
    for _ in range(3):
        optimizer.zero_grad()
        nn.functional.cross_entropy(layers[1](layers[0](x).float()), y).backward()
        optimizer.step()


torch.manual_seed(0)
with torch.set_grad_enabled(PIECE in ("function", "scaled", "types")):
    globals()[PIECE]()
