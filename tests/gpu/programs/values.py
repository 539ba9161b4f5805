"""Runs the ops that the simulated GPU spells out itself, and compares them with the CPU's.

It prints the name of each op that reached the GPU.
"""

import copy

import torch
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


class Attention(nn.Module):
    def __init__(self, backend, **options):
        super().__init__()
        self.backend, self.options = backend, options

    def forward(self, x):
        shared = x[:, :2] if self.options.get("enable_gqa") else x
        options = dict(self.options)
        if options.pop("has_mask", False):
            options["attn_mask"] = x[..., :1] * x[..., 1:2].mT
        is_half = x.is_cuda and self.backend != SDPBackend.EFFICIENT_ATTENTION
        parts = (each.half() if is_half else each for each in (x, shared.sin(), shared.cos()))
        with sdpa_kernel(self.backend if x.is_cuda else SDPBackend.MATH):
            return functional.scaled_dot_product_attention(*parts, **options).float()


class Recurrent(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.layers = kind(64, 8, 2)

    def forward(self, x):
        return self.layers(x[0])[0]


class Warp(nn.Module):
    def forward(self, x):
        grid = functional.affine_grid(x[:, 0, :2, :3], x.shape, align_corners=True)
        return functional.grid_sample(x, grid, align_corners=True)


def outcome(layer, x):
    x = x.clone().requires_grad_()
    y = layer(x)
    (y * torch.arange(y.numel(), device=x.device).sin().view_as(y)).sum().backward()
    return [y, x.grad, *(each.grad for each in layer.parameters()), *layer.buffers()]


def trained(kind, device):
    weight = torch.linspace(-1, 1, 50, device=device).requires_grad_()
    optimizer = kind([weight], lr=0.1, fused=device == "cuda")
    for _ in range(3):
        weight.grad = weight.detach().cos()
        optimizer.step()
    return weight


torch.manual_seed(0)
images = torch.randn(2, 4, 16, 64)
layers = [
    nn.Conv2d(4, 6, 3, 2, 1),
    nn.Conv2d(4, 4, 3, groups=4),
    nn.ConvTranspose2d(4, 2, 4, 2, 1),
    nn.BatchNorm2d(4),
    nn.RMSNorm(64),
    nn.Upsample(scale_factor=3, mode="bicubic"),
    Recurrent(nn.LSTM),
    Recurrent(nn.GRU),
    Warp(),
    Attention(SDPBackend.EFFICIENT_ATTENTION, has_mask=True),
    Attention(SDPBackend.FLASH_ATTENTION, is_causal=True, enable_gqa=True),
    Attention(SDPBackend.CUDNN_ATTENTION, scale=0.2),
]
with torch.autograd.profiler.profile() as profile:
    for layer in layers:
        on_gpu = outcome(copy.deepcopy(layer).to("cuda:1"), images.to("cuda:1"))
        # Attention runs in float16, and a warp magnifies the rounding of its grid.
        tolerance = 1e-2 if isinstance(layer, (Attention, Warp)) else 1e-3
        for got, wanted in zip(on_gpu, outcome(layer, images), strict=True):
            torch.testing.assert_close(got.cpu(), wanted, rtol=tolerance, atol=tolerance)
    for kind in (torch.optim.Adam, torch.optim.AdamW, torch.optim.SGD):
        torch.testing.assert_close(trained(kind, "cuda").cpu(), trained(kind, "cpu"))
print(*{event.name for event in profile.function_events})
