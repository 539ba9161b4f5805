"""One training, with switches that change its ops, where it starts, or what it remembers."""

import sys

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

switches = sys.argv[1:]
torch.manual_seed(1 if "resume" in switches else 0)
model = nn.Sequential(nn.Linear(8, 64), nn.LayerNorm(64), nn.Dropout(), nn.Linear(64, 1))
optimizer = torch.optim.SGD(
    model.parameters(), lr=0.01, momentum=0.9, foreach="foreach" in switches
)
generator = torch.cuda if model[0].weight.is_cuda else torch
first = 0
if "resume" in switches:
    saved = torch.load("saved.pt")
    first = 3
    model.load_state_dict(saved["model"])
    generator.set_rng_state(saved["generator"])
    if "forget" not in switches:
        optimizer.load_state_dict(saved["optimizer"])

for step in range(first, 6):
    if step == 3 and "save" in switches:
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save(state | {"generator": generator.get_rng_state()}, "saved.pt")
    x = torch.arange(2048.0).view(256, 8).add(step).sin()
    if "validate" in switches:
        model.eval()
        with torch.no_grad():
            print(sum(model(x * scale).square().mean().item() for scale in (1, 2)))
        model.train()
    out = checkpoint(model, x, use_reentrant=False) if "recompute" in switches else model(x)
    optimizer.zero_grad()
    out.square().mean().backward()
    optimizer.step()
