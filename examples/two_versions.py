"""With --fused, a norm that was written by hand is replaced by PyTorch's, but not exactly."""

import sys

import torch
from torch import Tensor, nn


class Norm(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        if "--fused" in sys.argv:
            return nn.functional.layer_norm(x, x.shape[-1:])
        centred = x - x.mean(-1, keepdim=True)
        return centred * (centred.square().mean(-1, keepdim=True) + 1e-3).rsqrt()


torch.manual_seed(0)
model = nn.Sequential(nn.Linear(8, 32), Norm(), nn.Tanh(), nn.Linear(32, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
for _ in range(5):
    x = torch.randn(16, 8)
    loss = nn.functional.mse_loss(model(x), x.sum(1, keepdim=True))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
