"""A model of more than a million weights, whose later steps are brief.

In run B, what the argument names happens in step 23. The line to blame ends in a comment with it.
"""

import ctypes
import os
import sys

import torch
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(1024, 1024), nn.Tanh(), nn.Linear(1024, 1))
optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)
x = torch.randn(2, 1024)


def happens(name, step):
    return sys.argv[1] == name and step == 23 and os.environ.get("SIDE") == "b"


def change_one_element_unseen(tensor):
    ctypes.c_float.from_address(tensor.data_ptr() + 4 * 5).value += 1


for step in range(32):
    optimizer.zero_grad()
    scale = torch.tensor([1.0 + happens("data", step)])  # data
    loss = model(x * scale).square().mean()
    if sys.argv[1] == "nan" and step == 23:
        loss = loss + (model[2].bias * 0).sqrt().sum()  # nan
    loss.backward()
    if happens("rate", step):
        optimizer.param_groups[0]["lr"] *= 2  # rate
    if happens("moment", step):
        change_one_element_unseen(optimizer.state[model[0].weight]["exp_avg"])
    optimizer.step()
