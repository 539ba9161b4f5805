"""Trains one model under FSDP2 and one under tensor parallelism.

Rank 1 scales the last gradient of each by one of the two arguments.
"""

import atexit
import os
import sys

import torch
from torch import distributed, nn
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import parallel


def train(model, scale):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    for step in range(2):
        optimizer.zero_grad()
        model(torch.randn(4, 8)).square().mean().backward()
        if step == 1 and distributed.get_rank() == 1:
            model[0].weight.grad.mul_(scale)  # origin
        optimizer.step()


def make_model():
    return nn.Sequential(nn.Linear(8, 16), nn.Tanh(), nn.Linear(16, 3))


distributed.init_process_group("gloo")
torch.manual_seed(0)
mesh = distributed.init_device_mesh("cpu", (2,))
sharded = make_model()
fully_shard(sharded[0], mesh=mesh)
train(fully_shard(sharded, mesh=mesh), float(sys.argv[1]))
plan = {"0": parallel.ColwiseParallel(), "2": parallel.RowwiseParallel()}
train(parallel.parallelize_module(make_model(), mesh, plan), float(sys.argv[2]))
distributed.destroy_process_group()

# Without Python's shutdown, in which gloo's threads now and then abort the process.
atexit._run_exitfuncs()
os._exit(0)
