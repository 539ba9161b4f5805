"""Small trainings that must end in the same weights everywhere: portable_trainings.py DEVICE NAME…

Run it with `--kernels portable`. It fails unless each hash is the one that is kept here. The short
forms stop after 3 steps, for devices as slow as the simulated GPU.
"""

import hashlib
import sys
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

# After 3 steps and after 200.
HASHES = {
    "resnet": ("4791c4b16ae7cf35", "c407687fc25e065e"),
    "segmenter": ("d82adb55c3bc07af", "97b5caee589e1344"),
    "llama": ("3e4500e9e97a1f39", "0cd6cd6a3a3dcdc2"),
    "llama_in_bfloat16": ("850fa32b287ecf34", "a63264e36e7a5509"),
    "encoder": ("5549cdbf1832b95a", "5048d3df73fbf969"),
    "lstm_in_float64": ("df59224865902212", "9f1389f8b6a9c14d"),
}
WORDS, WIDTH = 40, 32


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.branch(x) + self.shortcut(x)
        return result.relu()


class LlamaBlock(nn.Module):  # type: ignore[misc]
    """With rotary positions, and four query heads for two of keys."""

    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList([nn.RMSNorm(WIDTH), nn.RMSNorm(WIDTH)])
        self.mixing = nn.Linear(WIDTH, 2 * WIDTH, bias=False)
        self.output = nn.Linear(WIDTH, WIDTH, bias=False)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        heads = self.mixing(self.norms[0](x)).unflatten(-1, (8, -1)).transpose(1, 2)
        speeds = 100 ** -torch.linspace(0, 1, heads.size(-1) // 2, device=x.device)
        angles = torch.arange(x.size(1), device=x.device).outer(speeds).repeat(1, 2)
        first, second = heads.chunk(2, -1)
        turned = (heads * angles.cos() + torch.cat([-second, first], -1) * angles.sin()).to(x.dtype)
        attended = functional.scaled_dot_product_attention(
            turned[:, :4], turned[:, 4:6], heads[:, 6:], is_causal=True, enable_gqa=True
        )
        x = x + self.output(attended.transpose(1, 2).flatten(2))
        gate, up = self.up(self.norms[1](x)).chunk(2, -1)
        result: Tensor = x + self.down(functional.silu(gate) * up)
        return result


class Recurrent(nn.LSTM):  # type: ignore[misc]
    def forward(self, x: Tensor) -> Tensor:
        outputs: Tensor = super().forward(x)[0]
        return outputs


def resnet() -> nn.Module:
    stem = nn.Conv2d(3, 8, 5, 2, 2), nn.MaxPool2d(3, 2, 1)
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(0.1), nn.Linear(16, WORDS)
    return nn.Sequential(*stem, Residual(8, 8, 1), Residual(8, 16, 2), *head)


def segmenter() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(3, 8, 3, 2, 1, padding_mode="reflect"),
        nn.Conv2d(8, 8, 3, padding=2, dilation=2, groups=8),
        nn.GroupNorm(2, 8),
        nn.Hardswish(),
        nn.AvgPool2d(3, 2, 1),
        nn.ConvTranspose2d(8, 4, 2, 2),
        nn.Upsample(scale_factor=2, mode="bilinear"),
    )


def language_model(*layers: nn.Module) -> nn.Module:
    return nn.Sequential(nn.Embedding(WORDS, WIDTH), *layers, nn.Linear(WIDTH, WORDS))


def llama() -> nn.Module:
    return language_model(LlamaBlock(), LlamaBlock(), nn.RMSNorm(WIDTH))


def encoder() -> nn.Module:
    return language_model(
        nn.TransformerEncoderLayer(WIDTH, 2, 48, activation="gelu", batch_first=True)
    )


def lstm() -> nn.Module:
    return language_model(Recurrent(WIDTH, WIDTH, batch_first=True))


MakeOptimizer = Callable[[list[nn.Parameter]], torch.optim.Optimizer]
TRAININGS: dict[str, tuple[Callable[[], nn.Module], torch.dtype, MakeOptimizer]] = {
    "resnet": (resnet, torch.float32, lambda weights: torch.optim.SGD(weights, 0.05, 0.9)),
    "segmenter": (segmenter, torch.float32, torch.optim.RMSprop),
    "llama": (llama, torch.float32, torch.optim.AdamW),
    "llama_in_bfloat16": (
        llama,
        torch.bfloat16,
        lambda weights: torch.optim.Adam(weights, fused=True),
    ),
    "encoder": (encoder, torch.float32, lambda weights: torch.optim.AdamW(weights, foreach=True)),
    "lstm_in_float64": (lstm, torch.float64, torch.optim.Adagrad),
}


def loss_of(model: nn.Module, device: str) -> Tensor:
    if isinstance(next(model.children()), nn.Embedding):
        words = torch.randint(WORDS, (4, 12), device=device)
        return functional.cross_entropy(model(words).float().mT, words.roll(1, 1))
    scores = model(torch.randn(4, 3, 24, 24).to(device))
    classes = torch.randint(4, (4, *scores.shape[2:]), device=device)
    return functional.cross_entropy(scores, classes)


def train(name: str, device: str, steps: int) -> str:
    make_model, dtype, make_optimizer = TRAININGS[name]
    torch.manual_seed(0)
    model = make_model()
    # PyTorch's own choice of initial scales is free to change between its releases.
    torch.manual_seed(1)
    for weight in model.parameters():
        nn.init.normal_(weight, 0 if weight.dim() > 1 else 0.5, 0.1)
    optimizer = make_optimizer(list(model.to(device, dtype).parameters()))
    for _ in range(steps):
        optimizer.zero_grad()
        loss_of(model, device).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    state = torch.cat([each.flatten().double().cpu() for each in model.state_dict().values()])
    assert state.isfinite().all()
    return hashlib.sha256(state.numpy().tobytes()).hexdigest()[:16]


def main() -> int:
    is_short = "--short" in sys.argv
    device, *names = (word for word in sys.argv[1:] if word != "--short")
    failures = 0
    for name in names or HASHES:
        found = train(name, device, 3 if is_short else 200)
        is_right = found == HASHES[name][not is_short]
        print("ok " if is_right else "FAILED ", f"portable {name} on {device}: {found}", flush=True)
        failures += not is_right
    return failures


if __name__ == "__main__":
    sys.exit(main())
