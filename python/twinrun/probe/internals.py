"""Reads PyTorch's private attributes. Only this file and the hooks in `attach` may do so."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch
from torch import nn

_PLAIN_TENSORS = (torch.Tensor, nn.Parameter)

# The number of the backward pass that this thread is in, or -1.
backward_pass: Callable[[], int] = torch._C._current_graph_task_id


_has_function_mode: Callable[[], bool] = torch._C._is_torch_function_mode_enabled
_transforms = torch._C._functorch


def address_of(tensor: torch.Tensor) -> int:
    if type(tensor) in _PLAIN_TENSORS and not _has_function_mode():
        return tensor._cdata  # type: ignore[no-any-return]
    with torch._C.DisableTorchFunction():
        return tensor._cdata  # type: ignore[no-any-return]


def address_of_generator(generator: torch.Generator) -> int:
    return generator._cdata  # type: ignore[no-any-return]


def when_cuda_starts(work: Callable[[], None]) -> None:
    torch.cuda._lazy_call(work)


def memory_of(tensor: torch.Tensor, rows: int | None = None) -> tuple[int, int]:
    """The address and size of a plain, contiguous CPU tensor with that many rows, or else zeros."""
    with torch._C.DisableTorchFunction():
        is_plain = (
            not is_wrapper(tensor) and tensor.layout is torch.strided and not tensor.is_nested
        )
        if not (is_plain and tensor.is_cpu and tensor.is_contiguous()):
            return 0, 0
        fits = rows in (None, 1) or tensor.shape[:1] == (rows,)
        return (tensor.data_ptr(), tensor.nbytes) if fits else (0, 0)


def scaler_state(scaler: Any) -> dict[str, object]:  # noqa: ANN401
    """Empty under `set_sync_debug_mode`, since reading the scale waits for the GPU."""
    if torch.cuda.is_initialized() and torch.cuda.get_sync_debug_mode():
        return {}
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        state = torch.amp.GradScaler.state_dict(scaler)
    names = {"scale": "loss scale", "_growth_tracker": "steps since the scale changed"}
    return {names.get(name, name): value for name, value in state.items()}


def generated_module(graph: Any) -> ModuleType | None:  # noqa: ANN401
    """The Python code that launches a compiled graph's kernels."""
    return sys.modules.get(f"torch._inductor.runtime.compile_tasks.{graph.cache_key}")


def gradient_of(tensor: torch.Tensor) -> torch.Tensor | None:
    with torch._C.DisableTorchFunction():
        return tensor.grad if tensor.is_leaf else None


def is_wrapper(tensor: torch.Tensor) -> bool:
    """Whether Python code handles the tensor's ops, as for a DTensor."""
    return type(tensor) not in _PLAIN_TENSORS and torch._C._dispatch_keys(tensor).has(
        torch._C.DispatchKey.Python
    )


def has_own_memory(tensor: torch.Tensor) -> bool:
    return not torch._C._has_storage(tensor) or bool(torch._C._data_address(tensor))


def without_transforms(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor that torch.func's `grad` and `vmap` have wrapped."""
    while _transforms.is_gradtrackingtensor(tensor) or _transforms.is_batchedtensor(tensor):
        tensor = _transforms.get_unwrapped(tensor)
    return tensor


def own_tensors(module: nn.Module) -> tuple[dict[str, torch.Tensor | None], ...]:
    """The module's own parameters and buffers, without the cost of `named_parameters`."""
    return module._parameters, module._buffers


def children_of(module: nn.Module) -> dict[str, nn.Module | None]:
    """Empty for a module whose constructor has not run yet."""
    return getattr(module, "_modules", {})


def wrapped_by(module: nn.Module) -> nn.Module | None:
    """The model inside a wrapper for parallel training or from torch.compile."""
    kinds = {kind.__name__ for kind in type(module).__mro__}
    if kinds & {"DistributedDataParallel", "DataParallel"}:
        return getattr(module, "module", None)
    return getattr(module, "_orig_mod", None) if "OptimizedModule" in kinds else None
