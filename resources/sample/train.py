"""The script of sample.h5, which refers to its lines: a segmenter that ends in bilinear upsampling.

twinrun run --kernels shuffled --schedule-seed 1 --budget 200KB --explain -o s.h5 -- python train.py
"""

import torch
from torch import nn
from torch.nn import functional

torch.manual_seed(0)
model = nn.Sequential()
model.stem = nn.Conv2d(1, 6, 3, stride=2, padding=1)
model.tanh1 = nn.Tanh()
model.conv = nn.Conv2d(6, 6, 3, stride=2, padding=1)
model.tanh2 = nn.Tanh()
model.head = nn.Conv2d(6, 1, 1)
# High enough to turn rounding into a visible gap within a few steps.
optimizer = torch.optim.SGD(model.parameters(), lr=4.0, foreach=True)

rows, columns = torch.meshgrid(torch.arange(48.0), torch.arange(48.0), indexing="ij")
centres = 12 + 24 * torch.rand(40, 2, 1, 1)
discs = ((rows - centres[:, 0]).hypot(columns - centres[:, 1]) < 12).float()[:, None, None]
images = discs + 0.7 * torch.randn_like(discs)

for step in range(40):
    coarse = model(images[step])
    logits = functional.interpolate(coarse, scale_factor=4, mode="bilinear")
    loss = functional.binary_cross_entropy_with_logits(logits, discs[step])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
