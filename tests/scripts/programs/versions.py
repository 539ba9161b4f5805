"""A small training program. Its arguments pick changes, some harmless and some not."""

import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import nn

HOW = set(sys.argv[1:])
PARTS = 4 if "accumulated" in HOW else 1
DEVICE = torch.get_default_device().type


def linear_of(weight):
    layer = nn.Linear(*reversed(weight.shape))
    layer.load_state_dict({"weight": weight, "bias": torch.zeros(len(weight))})
    return layer


class Attention(nn.Module):
    def __init__(self, weight):
        super().__init__()
        if "fused" in HOW:
            self.qkv = linear_of(weight)
        else:
            self.q, self.k, self.v = map(linear_of, weight.chunk(3))

    def forward(self, x):
        if "fused" in HOW:
            return F.scaled_dot_product_attention(*self.qkv(x)[:, None].chunk(3, -1))[:, 0]
        scores = self.q(x) @ self.k(x).mT / 4
        if "late_axis" in HOW and step >= 3:
            return scores.softmax(-2) @ self.v(x)  # late_axis
        return scores.softmax(-1) @ self.v(x)


class Net(nn.Module):
    def __init__(self, weights):
        super().__init__()
        self.attention = Attention(weights[:48])
        self.norm = nn.LayerNorm(16, 1e-6 if "eps" in HOW else 1e-5)
        self.up, self.head = linear_of(weights[48:112]), linear_of(weights[112:].view(2, 64))

    def forward(self, x):
        x = self.norm(self.attention(x))  # eps
        hidden = self.up(x.detach() if "detach" in HOW else x)
        return self.head(hidden.relu())


torch.manual_seed(0)
weights, data = torch.randn(120, 16) / 4, torch.randn(5, 16, 6, 16)
if "unseeded" in HOW:
    torch.seed()
    weights = torch.randn(120, 16) / 4
model = Net(weights)
if "wrapped" in HOW:
    model = nn.Sequential(nn.Identity(), model)
if "unrelated" in HOW:
    model = nn.Sequential(nn.Flatten(), nn.Linear(96, 7))
if "infer" in HOW:
    with torch.no_grad():
        scores = model(data[0, : 1 if "alone" in HOW else 16])[0]
        print(scores.softmax(0 if "printed_axis" in HOW else 1))  # printed_axis
    sys.exit()

optimizer = torch.optim.Adam(model.parameters(), 1e-3, eps=1e-7 if "adam" in HOW else 1e-8)  # adam
schedule = torch.optim.lr_scheduler.StepLR(optimizer, 4 if "late_drop" in HOW else 3)  # late_drop
for step, batch in enumerate(data):  # noqa: B007
    optimizer.zero_grad()
    for part in batch.chunk(PARTS):
        with torch.autocast(DEVICE, torch.bfloat16, enabled="bfloat16" in HOW):
            loss = model(part).float().square().mean()  # undivided
        (loss if "undivided" in HOW else loss / PARTS).backward()
    optimizer.step()
    schedule.step()
    if "saves" in HOW:
        torch.save(model.state_dict(), "model.pt")
        with Path("saved.txt").open("a") as log:
            print(hash(tuple(model.up.weight.flatten().tolist())), file=log)
