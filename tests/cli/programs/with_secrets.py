"""Has made-up secrets where scripts have them. Each has "MADEUP" in it."""

import os
import sys

import numpy as np
import torch

print("starting", *reversed(sys.argv), os.environ.get("SERVICE_TOKEN"))
torch.manual_seed(0)
model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for _ in range(2):
    database = "mysql://trainer:MADEUP-1@db.invalid/runs"
    generator = np.random.default_rng()
    settings = {"password": "MADEUP two", "eos_token": "</s>"}
    model(torch.tensor(generator.normal(size=(8, 4))).float()).sum().backward()
    optimizer.step()
if "fail" in sys.argv:
    raise ConnectionError(f"refused for {os.environ['SERVICE_TOKEN']}")
