"""A model of 5,000 modules for the window's benchmark. Two runs of it part at step 3."""

import random

import torch
from torch import nn


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.up = nn.LayerNorm(16), nn.Linear(16, 16)
        self.activation, self.down = nn.ReLU(), nn.Linear(16, 16)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = x + 0.1 * self.down(self.activation(self.up(self.norm(x))))
        return result


torch.manual_seed(0)
model = nn.Sequential(*(nn.Sequential(*(Block() for _ in range(25))) for _ in range(40)))
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
for step in range(30):
    batch = torch.randn(8, 16) + (1e-6 * random.random() if step == 3 else 0)
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()
