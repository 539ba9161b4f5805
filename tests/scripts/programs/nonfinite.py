"""Trains for five steps, and meets a NaN or an infinity in the way that its argument names."""

import math
import sys

import torch

case = sys.argv[1]
torch.manual_seed(0)
model = torch.nn.Linear(4, 4)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
device = model.weight.device.type
scaler = torch.amp.GradScaler(device, init_scale=2.0**122, enabled=case == "scaler")
mask = torch.full((4, 4), -math.inf).triu(1)
for step in range(5):
    x = torch.randn(4, 4)
    zero = 0.0 if step == 2 else 1.0
    if case == "data" and step == 2:
        x = torch.tensor([[math.nan] * 4] * 4)  # data
    scores = model(x) + mask
    if case == "masked_row" and step == 2:
        scores = scores.masked_fill(torch.ones(4, 4, dtype=torch.bool), -math.inf)
    p = scores.softmax(-1)  # masked_row
    loss = 1e3 * p[:, 0].mean() if case == "scaler" else p[:, 0].mean()
    if case == "entropy":
        loss = loss + (p[:, 0] * zero * (p[:, 0] * zero).log()).sum()  # entropy
    if case == "backward":
        loss = loss + (p[:, 0] * zero).sqrt().sum()  # backward
    if case == "overflow":
        loss = loss + (p[:, 0] + 100 * (1 - zero)).exp().sum()  # overflow
    optimizer.zero_grad()
    scaler.scale(loss).backward()
    print(model.weight.grad.norm().item(), scores[0].tolist())
    scaler.step(optimizer)
    scaler.update()
if case == "metric":
    print((torch.zeros(3) / torch.zeros(3)).mean().item())  # metric
