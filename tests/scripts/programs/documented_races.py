"""Uses each op that PyTorch documents as nondeterministic, in a way that races on CUDA.

Each entry's line must be listed under `would_race`. It prints the names that have no entry.
"""

import re

import torch
from torch import nn
from torch.nn import functional

torch.manual_seed(0)
CELLS = torch.tensor([0, 1, 1, 1])
LABELS = torch.ones(1, 2).long()


def values(*shape):
    return torch.randn(shape, requires_grad=True)


def image(rank):
    return values(1, 2, *[6] * rank)


def overlapping(rank):
    """What a max-pool gives whose windows all choose one element."""
    pooled = values(1, 1, *[2] * rank)
    return pooled, torch.zeros(pooled.shape).long()


USES = {
    "Conv1d": lambda: nn.Conv1d(2, 2, 3)(image(1)),
    "Conv2d": lambda: nn.Conv2d(2, 2, 3)(image(2)),
    "Conv3d": lambda: nn.Conv3d(2, 2, 3)(image(3)),
    "ConvTranspose1d": lambda: nn.ConvTranspose1d(2, 2, 3)(image(1)).detach(),
    "ConvTranspose2d": lambda: nn.ConvTranspose2d(2, 2, 3)(image(2)).detach(),
    "ConvTranspose3d": lambda: nn.ConvTranspose3d(2, 2, 3)(image(3)).detach(),
    "ReplicationPad1d": lambda: nn.ReplicationPad1d(2)(image(1)),
    "ReplicationPad2d": lambda: nn.ReplicationPad2d(2)(image(2)),
    "ReplicationPad3d": lambda: nn.ReplicationPad3d(2)(image(3)),
    "ReflectionPad1d": lambda: nn.ReflectionPad1d(2)(image(1)),
    "ReflectionPad2d": lambda: nn.ReflectionPad2d(2)(image(2)),
    "ReflectionPad3d": lambda: nn.ReflectionPad3d(2)(image(3)),
    "MaxUnpool1d": lambda: nn.MaxUnpool1d(2)(*overlapping(1)),
    "MaxUnpool2d": lambda: nn.MaxUnpool2d(2)(*overlapping(2)),
    "MaxUnpool3d": lambda: nn.MaxUnpool3d(2)(*overlapping(3)),
    "AdaptiveAvgPool2d": lambda: nn.AdaptiveAvgPool2d(4)(image(2)),
    "AdaptiveAvgPool3d": lambda: nn.AdaptiveAvgPool3d(4)(image(3)),
    "AdaptiveMaxPool2d": lambda: nn.AdaptiveMaxPool2d(4)(image(2)),
    "AdaptiveMaxPool3d": lambda: nn.AdaptiveMaxPool3d(4)(image(3)),
    "FractionalMaxPool2d": lambda: nn.FractionalMaxPool2d(2, 3)(image(2)),
    "FractionalMaxPool3d": lambda: nn.FractionalMaxPool3d(2, 3)(image(3)),
    "AvgPool3d": lambda: nn.AvgPool3d(3, 2)(image(3)),
    "MaxPool3d": lambda: nn.MaxPool3d(3, 2)(image(3)),
    "CTCLoss": lambda: nn.CTCLoss()(values(6, 1, 3).log_softmax(2), LABELS, [6], [2]),
    "Embedding": lambda: nn.Embedding(2, 3)(CELLS.repeat(1000)),
    "EmbeddingBag": lambda: nn.EmbeddingBag(2, 3, mode="max")(CELLS.view(2, 2)),
    "NLLLoss": lambda: nn.NLLLoss()(image(2), torch.ones(1, 6, 6).long()),
    "bincount": lambda: torch.bincount(CELLS, torch.randn(4)),
    "bmm": lambda: torch.bmm(torch.randn(2, 3, 3).to_sparse(), torch.randn(2, 3, 3)),
    "cumsum": lambda: torch.randn(5000).cumsum(0),
    "gather": lambda: values(2).gather(0, CELLS),
    "grid_sample": lambda: functional.grid_sample(image(2), values(1, 4, 4, 2), align_corners=True),
    "histc": lambda: torch.randn(9).histc(),
    "index_add": lambda: values(2).index_add(0, CELLS, values(4)),
    "index_copy": lambda: values(2).index_copy(0, CELLS, values(4)),
    "index_put": lambda: values(2).index_put((CELLS,), values(4)),
    "index_reduce": lambda: values(2).index_reduce(0, CELLS, values(4), "prod").detach(),
    "index_select": lambda: values(2).index_select(0, CELLS),
    "interpolate": lambda: functional.interpolate(image(2), 9, mode="bicubic"),
    "kthvalue": lambda: values(4).kthvalue(2).values,
    "median": lambda: values(4).median(0).values,
    "put_": lambda: torch.zeros(2).put_(CELLS, torch.randn(4)),
    "repeat_interleave": lambda: values(4).repeat_interleave(CELLS * 3),
    "scatter": lambda: values(2).scatter(0, CELLS, values(4)),
    "scatter_add_": lambda: torch.zeros(2).scatter_add_(0, CELLS, torch.randn(4)),
    "scatter_reduce": lambda: values(2).scatter_reduce(0, CELLS, values(4), "prod").detach(),
    "attention": lambda: functional.scaled_dot_product_attention(image(2), image(2), image(2)),
}
# The first races only on a CPU, and the second leaves memory unfilled, which is seen on a CPU too.
NO_RACE_ON_CUDA = {"__getitem__", "resize_"}
# PyTorch 2.8 lists these for cuBLAS, which varies only while several streams share its workspace.
NO_RACE_ON_CUDA |= {"mm", "mv"}

for use in USES.values():
    if (result := use()).requires_grad:
        result.sum().backward()

# None of these races, so none may be listed.
values(2).scatter_add(0, torch.tensor([1, 0]), values(2))
CELLS.index_add(0, CELLS, CELLS)
values(3, 5000).cumsum(1)
values(4).max(0).values.backward()
values(4).index_put((torch.arange(4),), values(4))
values(2).index_put((CELLS,), values(4), accumulate=True)
values(4).median()
nn.Embedding(30_000, 3)(torch.arange(4000)).sum().backward()
torch.backends.cudnn.deterministic = True
nn.ConvTranspose2d(2, 2, 3)(image(2)).sum().backward()
torch.use_deterministic_algorithms(True)
values(2).index_add(0, CELLS, values(4))
values(2).scatter_reduce(0, CELLS, values(4), "mean").detach()
functional.pad(image(2), (1, 1, 1, 1), "reflect").sum().backward()

manual = torch.use_deterministic_algorithms.__doc__
documented = set(re.findall(r"\* :\w+:`torch\.(?:\w+\.)*(\w+)`", manual))
print("documented", len(documented), "lacking", sorted(documented - NO_RACE_ON_CUDA - set(USES)))
