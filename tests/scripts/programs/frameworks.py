"""Three steps in a library that people train with. It prints a digest of the weights."""

import hashlib
import sys

import h5py  # noqa: F401 (it brings an HDF5 of its own)
import torch
from torch import nn


def train_classifier(model):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    for _ in range(3):
        loss = nn.functional.cross_entropy(
            model(torch.randn(4, 3, 64, 64)), torch.randint(10, (4,))
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return model


def with_torchvision():
    import torchvision

    torchvision.ops.nms(torch.rand(5, 4).cumsum(1), torch.rand(5), 0.5)
    return train_classifier(torchvision.models.mobilenet_v3_small())


def with_timm():
    import timm

    return train_classifier(timm.create_model("resnetblur18"))


def with_lightning():
    import lightning

    class Regression(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.encoder = nn.Sequential(nn.Linear(4, 8), nn.Dropout())
            self.head = nn.Linear(8, 1)

        def training_step(self, batch, _index):
            loss = self.head(self.encoder(batch)).square().mean()
            self.log("loss", loss)
            return loss

        def validation_step(self, batch, _index):
            self.log("held_out", self.head(self.encoder(batch)).mean())

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters())

    model, loader = Regression(), torch.utils.data.DataLoader(torch.randn(12, 4), 4, shuffle=True)
    lightning.Trainer(max_epochs=1, accelerator="cpu", logger=False).fit(model, loader, loader)
    return model


def with_transformers():
    import transformers

    model = transformers.GPT2LMHeadModel(
        transformers.GPT2Config(vocab_size=50, n_embd=16, n_layer=2, n_head=2)
    )
    texts = [{"input_ids": ids, "labels": ids} for ids in torch.randint(50, (12, 8))]
    arguments = transformers.TrainingArguments(
        "out",
        max_steps=3,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        use_cpu=True,
        report_to=[],
    )
    transformers.Trainer(model, arguments, train_dataset=texts).train()
    return model


torch.manual_seed(0)
weights = globals()[f"with_{sys.argv[1]}"]().parameters()
print(
    "digest",
    hashlib.sha256(b"".join(each.detach().numpy().tobytes() for each in weights)).hexdigest(),
)
