"""It seeds NumPy and PyTorch, and still ends with another loss each time."""

import numpy as np
import torch
from torch import Tensor, nn

np.random.seed(0)
torch.manual_seed(0)
rng = np.random.default_rng()


def augment(points: Tensor) -> Tensor:
    return points + torch.tensor(rng.normal(0, 0.1, points.shape), dtype=points.dtype)


features = torch.randn(48, 8)
labels = features[:, :4].argmax(1)
model = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 4))
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
for step in range(20):
    loss = nn.functional.cross_entropy(model(augment(features)), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step {step} loss {loss.item():.6f}")
