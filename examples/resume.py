"""It goes on from last.pt if that exists, but the checkpoint lacks part of the training's state."""

from pathlib import Path

import torch
from torch import nn

torch.manual_seed(0)
inputs = torch.randn(12, 16, 8)
model = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Dropout(0.2), nn.Linear(32, 1))
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

first_step = 0
if Path("last.pt").exists():
    saved = torch.load("last.pt")
    model.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])
    first_step = saved["next_step"]

for step in range(first_step, len(inputs)):
    loss = nn.functional.mse_loss(model(inputs[step]), inputs[step].sum(1, keepdim=True))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 4 == 3:
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save(state | {"next_step": step + 1}, "last.pt")
