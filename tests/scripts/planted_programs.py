"""Makes small training programs, each with one difference of a random kind, place and step.

A program plants its difference if its argument is 1, and prints a hash of its final state. It takes
that hash from raw memory, so that the probe gets no help from it.
"""

import random
import textwrap
from dataclasses import dataclass

MODELS = (
    "nn.Sequential(nn.Linear(64, 32), nn.Tanh(), nn.Linear(32, 4))",
    "nn.Sequential(nn.Linear(64, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(), nn.Linear(8, 4))",
    "nn.Sequential(nn.Linear(64, 64), nn.Unflatten(1, (4, 16)), nn.Conv1d(4, 4, 16), nn.Flatten())",
    "nn.Sequential(nn.Linear(64, 16), nn.LayerNorm(16), nn.GELU(), nn.Linear(16, 4))",
)
OPTIMIZERS = ("SGD({}, 0.05, momentum=0.9)", "Adam({})", "AdamW({}, foreach=True)", "RMSprop({})")
PLACES = ("before_forward", "before_backward", "before_update", "after_update", "at_the_end")
ANYWHERE = PLACES
IN_THE_LOOP = PLACES[:-1]

# What changes a tensor, which stands for {0}.
WRITES = {
    "an op": "{0}.data.view(-1)[CELL % {0}.numel()] += 0.25 * twin",
    "new data": "{0}.data = torch.full({0}.shape, 0.5 + twin)",
    "NumPy": "{0}.detach().numpy().flat[CELL % {0}.numel()] += 0.25 * twin",
    "a raw pointer": "cell_of({0}).value += 0.25 * twin",
    "one bit": "cell_of({0}, ctypes.c_int32).value ^= twin",
}
TARGETS = {
    "the batch": ("x", ("before_forward", "before_backward")),
    "the output": ("out", ("before_backward",)),
    "a weight": ("model[0].weight", ANYWHERE),
    "a bias": ("model[0].bias", ANYWHERE),
    "a gradient": ("model[0].weight.grad", ("before_update",)),
    "a buffer": ("model.marks", ANYWHERE),
    "a wrapped buffer": ("model.wrapped.inner", ANYWHERE),
    "the optimizer's state": ("list(optimizer.state[model[0].weight].values())[-1]", PLACES[3:]),
    "an idle copy": ("average[0].weight", ANYWHERE),
    "a free tensor": ("free", ANYWHERE),
    "a statistic": ("totals", ANYWHERE),
}
OTHER_KINDS = {
    "the learning rate": ("optimizer.param_groups[0]['lr'] *= 1 + twin", IN_THE_LOOP),
    "an extra draw": ("torch.rand(3) if twin else None", IN_THE_LOOP),
    "a seed": ("torch.manual_seed(twin)", IN_THE_LOOP),
    "the order": ("x = x[torch.tensor(sorted(range(32), reverse=bool(twin)))]", PLACES[:1]),
    "the mode": ("model.train(not twin)", IN_THE_LOOP),
    "a factor": ("out = out * (1 + twin / 8)", ("before_backward",)),
    "a branch": ("out = out.sin() if twin else out", ("before_backward",)),
    "a skipped gradient": (
        "model[0].bias.grad = None if twin else model[0].bias.grad",
        PLACES[2:3],
    ),
    "the free tensor's goal": ("goal = torch.full((5,), 1.0 + twin)", IN_THE_LOOP),
    "a weighted statistic": ("totals += x.sum(0) * twin", ANYWHERE),
}
FREE_UPDATES = (
    "free = free - 0.1 * torch.func.grad(lambda at: (at - goal).square().sum())(free)",
    "free = free - torch.autograd.grad((free.requires_grad_() - goal).cos().sum(), free)[0]",
    "free = 0.9 * free + 0.1 * goal",
)
# A tensor outside any module counts once the program takes it out of PyTorch.
READ_OUTS = (
    "{}.tolist()",
    "{}.detach().numpy()",
    "np.asarray({}.detach())",
    "repr({})",
    "torch.save({}, io.BytesIO())",
    "pickle.dumps({})",
)
NOISE = (
    "pass",
    "seconds[step] = time.perf_counter()",
    "torch.empty(2000).copy_(torch.ones(2000))",
    "torch.tensor(time.time(), dtype=torch.double).item()",
    "torch.empty(500).numpy().fill(1)",
)

PROGRAM = """\
import copy, ctypes, hashlib, io, pickle, sys, time
import numpy as np, torch
from torch import nn

twin, CELL = int(sys.argv[1]), {cell}

class Wrapper(torch.Tensor):
    def __new__(cls, inner):
        made = torch.Tensor._make_wrapper_subclass(cls, inner.shape)
        made.inner = inner
        return made

    @classmethod
    def __torch_dispatch__(cls, op, types, arguments=(), keywords=None):
        return Wrapper(op(arguments[0].inner, *arguments[1:], **keywords or {{}}))

def cell_of(tensor, kind=ctypes.c_float):
    return kind.from_address(tensor.data_ptr() + 4 * (CELL % tensor.numel()))

def main():
    torch.manual_seed(0)
    model = {model}
    model.register_buffer("marks", torch.ones(1500))
    average = copy.deepcopy(model)
    model.register_buffer("wrapped", Wrapper(torch.ones(7)), persistent=False)
    optimizer = torch.optim.{optimizer}
    free, goal, totals, seconds = torch.zeros(5), torch.ones(5), torch.zeros(64), torch.empty(9)
    for step in range({steps}):
        x = torch.randn(32, 64)
{before_forward}
        out = model(x)
{before_backward}
        optimizer.zero_grad()
        (out * torch.arange(128.0).view(32, 4).sin()).sum().backward()
{before_update}
        optimizer.step()
{after_update}
        totals += x.mean(0)
        {free_update}
        free = free.detach()
        {noise}
{at_the_end}
    {read_out_free}, {read_out_totals}
    state = [*model.parameters(), *average.parameters(), model.wrapped.inner]
    state += [each for each in model.buffers() if each is not model.wrapped]
    state += [each for of_one in optimizer.state.values() for each in of_one.values()]
    {keep}
    memory = (ctypes.string_at(each.data_ptr(), each.nbytes) for each in [*state, free, totals])
    print(hashlib.sha256(b"".join(memory)).hexdigest())

main()
"""
KEEPS = (
    "sys.kept = model, average, optimizer",
    "torch.save([model.state_dict(), average, optimizer.state, model.wrapped.inner], io.BytesIO())",
)


@dataclass
class Planted:
    what: str
    source: str


def make_program(seed):
    draw = random.Random(seed)
    if draw.random() < 0.7:
        target, way = draw.choice(list(TARGETS)), draw.choice(list(WRITES))
        tensor, places = TARGETS[target]
        kind, change = f"{target} by {way}", WRITES[way].format(tensor)
    else:
        kind = draw.choice(list(OTHER_KINDS))
        change, places = OTHER_KINDS[kind]
    steps = draw.randint(1, 4)
    place, step = draw.choice(places), draw.randrange(steps)
    slots = dict.fromkeys(PLACES, "")
    slots[place] = (
        f"    {change}"
        if place == "at_the_end"
        else textwrap.indent(f"if step == {step}:\n    {change}", " " * 8)
    )
    source = PROGRAM.format(
        cell=draw.randrange(10_000),
        model=draw.choice(MODELS),
        optimizer=draw.choice(OPTIMIZERS).format("model.parameters()"),
        steps=steps,
        free_update=draw.choice(FREE_UPDATES),
        noise=draw.choice(NOISE),
        read_out_free=draw.choice(READ_OUTS).format("free"),
        read_out_totals=draw.choice(READ_OUTS).format("totals"),
        keep=draw.choice(KEEPS),
        **slots,
    )
    return Planted(f"{kind}, {place}, step {step} of {steps}", source)
