"""A classifier with a bonus for entropy, which trains well until it is too sure of itself."""

import torch
from torch import nn

torch.manual_seed(0)
features = 8 * torch.randn(32, 8)
labels = features[:, :4].argmax(1)
model = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 4))
optimizer = torch.optim.Adam(model.parameters(), lr=0.3)
for step in range(20):
    scores = model(features)
    chances = scores.softmax(1)
    entropy = -(chances * chances.log()).sum(1).mean()
    loss = nn.functional.cross_entropy(scores, labels) - 0.01 * entropy
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step {step} loss {loss.item():.6f}")
