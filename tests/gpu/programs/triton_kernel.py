"""A Triton kernel whose result for the same arguments depends on the variable TWIN."""

import os

import torch
import triton
import triton.language as tl

FACTOR = tl.constexpr(2 + int(os.environ.get("TWIN", "0")))


@triton.jit
def double(source, target, count, block: tl.constexpr):
    places = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(target + places, tl.load(source + places, places < count) * FACTOR, places < count)


def doubled(values):
    """In two launches, into memory that is longer than they fill."""
    count = values.numel()
    padded = torch.empty(count + 100, device="cuda")
    for filled in (count // 2, count):
        double[(triton.cdiv(filled, 256),)](values, padded, filled, block=256)  # triton
    exact = torch.zeros_like(values)
    double[(triton.cdiv(count, 256),)](padded, exact, count, block=256)
    return exact
