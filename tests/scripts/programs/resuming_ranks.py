"""Rank 0 saves its generator's state, and every rank resumes with that one."""

import atexit
import os
from pathlib import Path

import torch
from torch import distributed, nn

distributed.init_process_group("gloo")
torch.manual_seed(0)
model = nn.parallel.DistributedDataParallel(nn.Sequential(nn.Linear(8, 8), nn.Dropout()))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
data = torch.randn(4, 8)
torch.manual_seed(distributed.get_rank())
first = 0
if Path("last.pt").exists():
    first, weights, generator = torch.load("last.pt")
    model.load_state_dict(weights)
    torch.set_rng_state(generator)  # restores
for step in range(first, 4):
    optimizer.zero_grad()
    model(data).square().mean().backward()
    optimizer.step()
    if step == 1 and distributed.get_rank() == 0:
        torch.save((step + 1, model.state_dict(), torch.get_rng_state()), "last.pt")
    distributed.barrier()
distributed.destroy_process_group()

# Without Python's shutdown, in which gloo's threads now and then abort the process.
atexit._run_exitfuncs()
os._exit(0)
