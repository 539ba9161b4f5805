"""Reproducible training that uses one of PyTorch's features, or all of them in turn.

It prints a digest of every weight, to compare with a run that has no probe.
"""

import contextlib
import dataclasses
import hashlib
import sys
import threading

import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint


def learn(optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def convolutions():
    return nn.Sequential(
        nn.Conv2d(3, 8, 3),
        nn.BatchNorm2d(8),
        nn.ReLU(inplace=True),
        nn.Dropout(),
        nn.Conv2d(8, 2, 3),
    )


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        return {"x": nn.Tanh()(torch.randn(4) + index), "meta": {"y": index % 2, "name": "a"}}


def loaders():
    model = nn.Linear(4, 2)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    device = model.weight.device
    for workers in (0, 2):
        with torch.device("cpu"):
            (batch,) = torch.utils.data.DataLoader(Samples(), 8, shuffle=True, num_workers=workers)
        x, y = batch["x"].to(device), batch["meta"]["y"].to(device)
        learn(optimizer, nn.CrossEntropyLoss()(model(x), y))
    return model


def two_optimizers():
    generator, critic = nn.Linear(4, 4), nn.Linear(4, 1)
    optimizers = [torch.optim.RMSprop(part.parameters()) for part in (critic, generator)]
    for _ in range(2):
        learn(optimizers[0], critic(generator(torch.randn(3, 4)).detach()).mean())
        learn(optimizers[1], -critic(generator(torch.randn(3, 4))).mean())
    return nn.Sequential(generator, critic)


def accumulation_with_a_scaler():
    """The first step overflows, and is skipped."""
    model = convolutions().to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    device = torch.get_default_device().type
    scaler = torch.amp.GradScaler(device)
    for blow_up in (float("nan"), 1):
        optimizer.zero_grad()
        for _ in range(3):
            with torch.autocast(device, torch.bfloat16):
                loss = model(torch.randn(2, 3, 8, 8)).float().square().mean()
            scaler.scale(loss * blow_up).backward()
        scaler.step(optimizer)
        scaler.update()
    return model


def sparse_and_complex():
    model = nn.ModuleList([nn.Embedding(50, 4, sparse=True), nn.Linear(4, 2, dtype=torch.cfloat)])
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(2):
        learn(
            optimizer, model[1](torch.fft.fft(model[0](torch.randint(50, (6,)))).conj()).abs().sum()
        )
    return model


def checkpointing():
    model = convolutions()
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True)
    for reentrant in (False, True):
        images = torch.randn(2, 3, 8, 8, requires_grad=True)
        learn(optimizer, checkpoint(model, images, use_reentrant=reentrant).square().mean())
    return model


def closures_and_scratch():
    model = nn.LazyLinear(5)
    recurrent = nn.LSTM(4, 4)
    model(torch.empty(1, 4).zero_())
    optimizer = torch.optim.LBFGS([*model.parameters(), *recurrent.parameters()], max_iter=2)
    x = torch.randn(6, 1, 4)

    def closure():
        optimizer.zero_grad()
        loss = nn.functional.ctc_loss(
            model(recurrent(x)[0]).log_softmax(2), torch.ones(1, 2).long(), [6], [2]
        )
        loss.backward()
        return loss

    for _ in range(2):
        optimizer.step(closure)
    return model


def scripted_and_filled_by_masks():
    """An optimizer for a later stage takes no turn, and a step that raises is none."""
    model = nn.Sequential(nn.Linear(4, 64), torch.jit.script(nn.Linear(64, 64)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    later = torch.optim.SGD(nn.Linear(1, 1).parameters())
    with contextlib.suppress(ZeroDivisionError):
        optimizer.step(lambda: 1 / 0)
    for _ in range(2):
        hidden = model(torch.randn(30, 4))
        chosen, out = hidden[:, 0] > 0, torch.empty_like(hidden)
        out[chosen] = hidden[chosen]
        out[~chosen] = -hidden[~chosen]
        learn(optimizer, out.mean())
    del later
    return model


def a_busy_thread():
    done = threading.Event()

    def work():
        while not done.wait(0.001):
            nn.ReLU()(torch.ones(3) * 2)

    worker = threading.Thread(target=work)
    worker.start()
    model = nn.Linear(4, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(2):
        done.wait(0.01)
        learn(optimizer, model(torch.randn(3, 4)).sum())
    done.set()
    # PyTorch aborts, with or without the probe, if Python exits while a daemon thread is in an op.
    worker.join()
    return model


@dataclasses.dataclass
class Scale(nn.Module):
    """A dataclass has `__eq__`, and so no hash."""

    factor: float = 2.0

    def __post_init__(self):
        super().__init__()

    def forward(self, x):
        return x * self.factor


class OpCounter(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, op, types, arguments=(), keywords=None):
        self.count += 1
        return op(*arguments, **keywords or {})


def odd_modules_and_a_dispatch_mode():
    """The count of ops goes into the weights, so any op of the probe's would show there."""
    model = deep = nn.Linear(4, 4)
    for _ in range(235):
        deep = nn.Sequential(deep)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(2):
        with OpCounter() as counter:
            loss = Scale()(model(torch.randn(3, 4)).relu()).sum()
        with torch.no_grad():
            factor = deep(torch.ones(4)).sum()
        learn(optimizer, loss * factor * counter.count)
    return model


def compiled():
    model = convolutions()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    torch.compiler.reset()  # It removes every callback of the compiler's.
    fast = torch.compile(model)
    for _ in range(2):
        logits = nn.functional.interpolate(
            fast(torch.randn(2, 3, 8, 8)), scale_factor=4, mode="bicubic"
        )
        learn(optimizer, logits.square().mean())
    return model


if __name__ == "__main__":
    torch.manual_seed(0)
    for name in sys.argv[1:]:
        state = globals()[name]().state_dict().values()
        print(name, hashlib.sha256(repr([each.tolist() for each in state]).encode()).hexdigest())
