"""From step 2, rank 1 alone scales its data by the argument."""

import atexit
import os
import sys

import torch
from torch import distributed, nn

distributed.init_process_group("gloo")
torch.manual_seed(0)
model = nn.parallel.DistributedDataParallel(nn.Sequential(nn.Linear(8, 8), nn.BatchNorm1d(8)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(4):
    x = torch.randn(4, 8) + distributed.get_rank()
    if step >= 2 and distributed.get_rank() == 1:
        x = x * torch.tensor([float(sys.argv[1])] * 7 + [1])  # origin
    loss = model(x).pow(3).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses = [torch.empty(()) for _ in range(2)]
    distributed.all_gather(losses, loss.detach())
    print(sum(losses).item())
distributed.destroy_process_group()

# Without Python's shutdown, in which gloo's threads now and then abort the process.
atexit._run_exitfuncs()
os._exit(0)
