"""Saves as careful scripts do, and resumes from its own checkpoint if it is told to.

With NOISE set, the data of step 3 has no seed. With OTHER set, it rounds in another way.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))
optimizer = torch.optim.SGD(model.parameters(), 0.05)
data, first = torch.randn(6, 16, 8), 0
Path("out").mkdir(exist_ok=True)
print("finds", sorted(os.listdir("out")), "tracker", os.environ.get("WANDB_MODE"))
if "resume" in sys.argv:
    saved = torch.load("out/step-2.pt")
    model.load_state_dict(saved["model"])
    first = saved["step"]
for step in range(first, 6):
    x = data[step]
    if os.environ.get("NOISE") and step == 3:
        x = x + torch.tensor(np.random.default_rng().normal(size=x.shape)).float()
    x = x * (1 / 3) if os.environ.get("OTHER") else x / 3
    optimizer.zero_grad()
    model(x).square().mean().backward()
    optimizer.step()
    if step % 2:
        file, name = tempfile.mkstemp(dir="out")
        os.close(file)
        torch.save({"step": step + 1, "model": model.state_dict()}, name)
        Path(name).replace(f"out/step-{step + 1}.pt")
Path("out/old.pt").unlink(missing_ok=True)
