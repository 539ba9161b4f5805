"""Keeps its state as bitsandbytes does: a CPU tensor over managed memory, which the GPU writes."""

import ctypes
import os

import torch

RUNTIME = ctypes.CDLL(f"libcudart.so.{torch.version.cuda.split('.')[0]}")
ATTACH_GLOBALLY, ANY_DIRECTION = 1, 4


@torch.library.custom_op("paged::update", mutates_args=("weight", "state"))
def update(weight: torch.Tensor, gradient: torch.Tensor, state: torch.Tensor) -> None:
    weight.sub_(gradient, alpha=0.1)
    kept = gradient + 1 if "TWIN" in os.environ else gradient
    stream = torch.cuda.current_stream().cuda_stream
    to, source, size, stream = map(
        ctypes.c_void_p, (state.data_ptr(), kept.data_ptr(), state.nbytes, stream)
    )
    assert RUNTIME.cudaMemcpyAsync(to, source, size, ANY_DIRECTION, stream) == 0


def managed_like(tensor):
    address = ctypes.c_void_p()
    size = ctypes.c_size_t(tensor.nbytes)
    assert RUNTIME.cudaMallocManaged(ctypes.byref(address), size, ATTACH_GLOBALLY) == 0
    memory = (ctypes.c_byte * tensor.nbytes).from_address(address.value)
    return torch.frombuffer(memory, dtype=tensor.dtype).view(tensor.shape).zero_()


class PagedOptimizer(torch.optim.Optimizer):
    def __init__(self, parameters):
        super().__init__(parameters, {})

    @torch.no_grad()
    def step(self):
        for weight in self.param_groups[0]["params"]:
            if weight not in self.state:
                self.state[weight]["last"] = managed_like(weight)
            update(weight, weight.grad, self.state[weight]["last"])  # paged
        torch.cuda.synchronize()
