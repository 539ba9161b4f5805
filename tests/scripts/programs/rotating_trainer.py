"""A stock Transformers Trainer that keeps its newest two checkpoints. NOISE unseeds step 3."""

import os

import numpy as np
import torch
import transformers


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear, self.calls = torch.nn.Linear(8, 1), 0

    def forward(self, x):
        self.calls += 1
        if os.environ.get("NOISE") and self.calls == 4:
            x = x + torch.tensor(np.random.default_rng().normal(size=x.shape)).to(x)
        return {"loss": self.linear(x).square().mean()}


transformers.set_seed(0)
arguments = transformers.TrainingArguments(
    "out", max_steps=8, save_steps=2, save_total_limit=2, report_to=[], disable_tqdm=True
)
samples = [{"x": x} for x in torch.randn(64, 8)]
transformers.Trainer(Model(), arguments, train_dataset=samples).train()
