"""Parts from its twin in many ways. A comment gives each line's cause, phase and step."""

import sys

import numpy as np
import torch
from torch import nn
from torch.nn import functional

twin = int(sys.argv[1])


@torch.library.custom_op("origins::wobble", mutates_args=())
def wobble(values: torch.Tensor) -> torch.Tensor:
    return values + twin


class Noisy(torch.utils.data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return {"x": torch.from_numpy(np.random.default_rng().normal(size=4))}


torch.manual_seed(twin)
early = nn.Linear(4, 4)  # random-state setup 0
torch.manual_seed(0)
gate = nn.Parameter(torch.empty(2000))  # uninitialized-memory setup 0
image = nn.Parameter(torch.randn(1, 4, 8, 8))
labels = torch.tensor(sorted(range(4), reverse=bool(twin)))  # data setup 0
cells, heights = torch.randint(4, (400,)), torch.randn(400)
pattern = torch.randn(1, 4, 32, 32)
optimizer = torch.optim.SGD([gate, image, *early.parameters()], lr=0.1)
for_later = torch.optim.SGD(nn.Linear(1, 1).parameters())

for step in range(5):
    x = torch.zeros(4)
    x[cells] = heights  # write-race setup 0
    x = x + wobble(torch.ones(4))  # unknown setup 0
    if step == 1:
        x = x + torch.from_numpy(np.random.rand(4)).to(x)  # random-state forward 1
    if step == 2:
        loader = torch.utils.data.DataLoader(Noisy(), 2, num_workers=1)
        for batch in loader:  # random-state forward 2
            x = x + batch["x"][0].to(x)
    if step == 3 and twin:
        torch.rand(1)  # random-state forward 3
    loss = (early(x) * labels * torch.rand(4)).sum() + gate.tanh().sum()
    larger = functional.interpolate(image, 32, mode="bilinear")  # accumulation-order backward 0
    optimizer.zero_grad()
    (loss + (larger * pattern).sum()).backward()
    optimizer.step()
