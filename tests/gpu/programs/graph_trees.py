"""torch.compile with CUDA graph trees, which check their pool for memory that is not theirs."""

import sys

import torch
import torch._inductor.config

torch.manual_seed(0)
torch._inductor.config.layout_optimization = False  # The graph then has no generated kernel.
model = torch.nn.ConvTranspose2d(2, 3, 4, stride=2, bias=False).cuda()
mode = "reduce-overhead" if sys.argv[1] == "inductor" else None
compiled = torch.compile(model, backend=sys.argv[1], mode=mode)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for _ in range(3):  # A warm-up, a capture and a replay.
    optimizer.zero_grad()
    compiled(torch.rand(2, 2, 6, 6, device="cuda")).sum().backward()
    optimizer.step()
