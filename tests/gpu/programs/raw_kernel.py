"""A kernel outside the dispatcher fills a layer's output. From turn 2 on, it adds TWIN to it.

The first argument says how that output is allocated.
"""

import ctypes
import os
import sys

import numpy as np
import torch
from torch import nn

upload = ctypes.CDLL(None).cudaMemcpy
upload.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int


class Extension(nn.Module):
    def forward(self, x, value):
        out = getattr(torch, sys.argv[1])(x)
        upload(
            out.data_ptr(),
            np.full(x.shape, value, "float32").ctypes.data_as(ctypes.c_void_p),
            out.nbytes,
            4,
        )
        return out.sin() if sys.argv[1] == "empty_like" else out


model, x = Extension(), torch.ones(5000, device="cuda")
for turn in range(4):
    model(x, 1 + turn + (turn >= 2) * int(os.environ["TWIN"]))
