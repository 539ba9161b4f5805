"""Prints a gradient that has gone through torchvision's roi_align in several ways."""

import torch
from torchvision.ops import roi_align

torch.manual_seed(0)
image = torch.randn(2, 3, 16, 16, requires_grad=True)
corners = torch.rand(2, 32, 2) * 40 - 8
boxes = list(torch.cat([corners, corners + torch.rand(2, 32, 2) * 30], 2))
for ratio, aligned in ((-1, False), (-1, True), (3, True)):
    bins = roi_align(image, boxes, (3, 4), 0.5, ratio, aligned)  # origin
    (bins * torch.randn(bins.shape)).sum().backward()
print(image.grad.flatten().tolist())
