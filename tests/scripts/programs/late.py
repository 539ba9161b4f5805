"""Trains a small model of tokens, and goes wrong at one step: late.py STEPS [FAULT STEP]

Run B is told apart by SIDE=b. A fault that is called `..._by_chance` differs in every run.
"""

import os
import subprocess
import sys
from pathlib import Path

import torch
from torch import nn

steps, fault, at = int(sys.argv[1]), *(sys.argv[2:] or ["", "-1"])
is_b = os.environ.get("SIDE") == "b"
with Path(os.environ["COMMON_FOLDER"], "starts.txt").open("a") as starts:
    number = starts.tell()
    starts.write("x")

torch.manual_seed(0)
model = nn.Sequential(nn.Embedding(500, 32), nn.Linear(32, 64), nn.Tanh(), nn.Linear(64, 500))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
data = torch.Generator().manual_seed(1)
for step in range(steps):
    strikes = step == int(at)
    tokens = torch.randint(500, (4, 24), generator=data, device="cpu").tolist()
    if strikes and fault == "token":
        tokens[1][20] = 88 if is_b else 417
    if strikes and fault == "token_by_chance":
        tokens[1][:8] = subprocess.check_output(["head", "-c", "8", "/dev/urandom"])
    if fault == "wandering" and is_b and step == int(at) + 7 * (number > 1):
        tokens[0][0] ^= 1
    if strikes and fault == "only_once" and number == 1:
        tokens[0][0] ^= 1
    if fault == "early_draw" and is_b and step == int(at) - 20:
        torch.rand(1)  # early_draw
    if strikes and fault == "rate" and is_b:
        optimizer.param_groups[0]["lr"] = 0.05
    batch = torch.tensor(tokens)  # token
    logits = model(batch)
    if strikes and fault == "early_draw":
        logits = nn.functional.dropout(logits)
    if strikes and fault == "race":
        logits = logits.index_add(0, torch.zeros(4, dtype=torch.long), logits)  # race
    optimizer.zero_grad()
    nn.functional.cross_entropy(logits.flatten(0, 1), batch.flatten()).backward()
    optimizer.step()
    if step % 4 == 0:
        torch.save({"step": step}, "last.pt")
