"""Trains a standard model on the GPU, and prints what a step took: models.py MODEL

On the simulated GPU it takes a small batch, and prints that GPU's counts in place of a time.
"""

import ctypes
import json
import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

IS_SIMULATED = torch.cuda.get_device_name().startswith("Simulated")


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, branch: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.branch, self.shortcut = branch, shortcut

    def forward(self, x: Tensor) -> Tensor:
        return self.branch(x) + (x if self.shortcut is None else self.shortcut(x))


class CausalAttention(nn.Module):  # type: ignore[misc]
    def forward(self, x: Tensor) -> Tensor:
        parts = x.unflatten(2, (3, -1, 64)).permute(2, 0, 3, 1, 4)
        heads = functional.scaled_dot_product_attention(*parts, is_causal=True)
        return heads.transpose(1, 2).flatten(2)


def resnet50() -> nn.Module:
    def normed(inputs: int, outputs: int, size: int, stride: int = 1) -> list[nn.Module]:
        convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
        return [convolution, nn.BatchNorm2d(outputs)]

    layers, inputs = [*normed(3, 64, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)], 64
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            branch = [*normed(inputs, width, 1), nn.ReLU(True), *normed(width, width, 3, stride)]
            branch += [nn.ReLU(True), *normed(width, 4 * width, 1)]
            shortcut = nn.Sequential(*normed(inputs, 4 * width, 1, stride)) if block == 0 else None
            layers += [Residual(nn.Sequential(*branch), shortcut), nn.ReLU(True)]
            inputs = 4 * width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, 1000))


def gpt2() -> nn.Module:
    """The small one, without its table of positions."""
    width, words = 768, 50257

    def half_block(inner: int, middle: nn.Module, back: int) -> nn.Module:
        layers = nn.LayerNorm(width), nn.Linear(width, inner), middle, nn.Linear(back, width)
        return Residual(nn.Sequential(*layers, nn.Dropout(0.1)))

    layers = [nn.Embedding(words, width)]
    for _ in range(12):
        layers.append(half_block(3 * width, CausalAttention(), width))
        layers.append(half_block(4 * width, nn.GELU("tanh"), 4 * width))
    head = nn.Linear(width, words, bias=False)
    head.weight = layers[0].weight
    return nn.Sequential(*layers, nn.LayerNorm(width), head, nn.Flatten(0, 1))


def make_step(name: str) -> Callable[[], None]:
    if name == "gpt2":
        model, x = (
            gpt2().cuda(),
            torch.randint(50257, (1, 64) if IS_SIMULATED else (8, 1024)).cuda(),
        )
        optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    else:
        images = torch.randn((2, 3, 96, 96) if IS_SIMULATED else (256, 3, 224, 224))
        layout = torch.channels_last if name.endswith("last") else torch.contiguous_format
        model, x = (each.cuda().to(memory_format=layout) for each in (resnet50(), images))
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    labels = torch.randint(1000, (x.numel() if name == "gpt2" else len(x),)).cuda()

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16):
            loss = functional.cross_entropy(model(x), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return step


def simulated_counts() -> dict[str, int]:
    read = ctypes.CDLL(None).twinrun_simulated_counts
    read.restype = ctypes.c_char_p
    counts: dict[str, int] = json.loads(read())
    return counts


def seconds_of(step: Callable[[], None]) -> float:
    """Several steps in a row, so that the host can run ahead of the GPU as it does in training."""
    steps = 1 if IS_SIMULATED else 5
    started = time.perf_counter()
    for _ in range(steps):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - started) / steps


def main() -> None:
    torch.manual_seed(0)
    step = make_step(sys.argv[1])
    # The warm-up makes the optimizer's state, and shows the probe which results are layers.
    seconds_of(step)
    before = simulated_counts() if IS_SIMULATED else {}
    cost = {"seconds": statistics.median(seconds_of(step) for _ in range(1 if before else 5))}
    if before:
        cost = {name: count - before[name] for name, count in simulated_counts().items()}
    print(json.dumps(cost))


if __name__ == "__main__":
    main()
