"""It repeats on one machine, and ends with other weights on a CPU with other instructions."""

import torch
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(
    nn.Conv2d(3, 16, 3), nn.GELU(), nn.Conv2d(16, 16, 3), nn.Flatten(), nn.Linear(16 * 12 * 12, 4)
)
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
for step in range(10):
    images, labels = torch.rand(8, 3, 16, 16), torch.randint(4, (8,))
    loss = nn.functional.cross_entropy(model(images), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step {step} loss {loss.item()!r}")
