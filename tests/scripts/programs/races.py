"""Three ops race, one of them inside a custom op. Two more are switchable, and innocent."""

import torch
from torch import nn
from torch.nn import functional


@torch.library.custom_op("races::gather_up", mutates_args=())
def gather_up(cells: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    return values.new_zeros(4).scatter_add(0, cells, values)


torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(2, 4, 3), nn.ReflectionPad2d(3), nn.AdaptiveAvgPool2d(4))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for _ in range(3):
    offsets = gather_up(torch.randint(4, (400,)), torch.randn(400))
    larger = functional.interpolate(model(torch.randn(2, 2, 12, 12)), 24, mode="bicubic")
    optimizer.zero_grad()
    (larger + offsets[:, None, None] / 50 - torch.randn_like(larger)).square().mean().backward()
    optimizer.step()
