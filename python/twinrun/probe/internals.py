"""Reads PyTorch's private attributes. Only this file and the hooks in `attach` may do so."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, TypeGuard

import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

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
        if not (is_plain(tensor) and tensor.is_cpu and tensor.is_contiguous()):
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


class DispatchMode(TorchDispatchMode):  # type: ignore[misc]
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Otherwise the first op would import the compiler, which takes seconds.


@contextmanager
def plain_ops() -> Iterator[None]:
    """Ops in here pass by all modes and by autocast, the program's as well as ours."""
    with (
        torch._C._DisableTorchDispatch(),
        torch._C.DisableTorchFunction(),
        torch._C._DisableAutocast(),
    ):
        yield


def is_plain(value: object, *, on_meta: bool = False) -> TypeGuard[torch.Tensor]:
    """Whether it is a dense tensor whose values lie in its own memory."""
    return (
        isinstance(value, torch.Tensor)
        and value.layout is torch.strided
        and torch._C._has_storage(value)
        and not (value.is_nested or value.is_quantized or is_wrapper(value))
        and (on_meta or not value.is_meta)
    )


def schema_of(op: Any) -> Any:  # noqa: ANN401
    return op._schema


def is_composite(op: Any) -> bool:  # noqa: ANN401
    """Whether the op has no kernel, and is made of other ops."""
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    is_known = torch._C._dispatch_has_kernel(op.name())
    return bool(
        is_known
        and has_kernel(op.name(), "CompositeImplicitAutograd")
        and not has_kernel(op.name(), "CPU")
    )


def next_autograd_node() -> int:
    return torch.autograd._get_sequence_nr()  # type: ignore[no-any-return]


def running_autograd_node() -> int | None:
    node = torch._C._current_autograd_node()
    return None if node is None else int(node._sequence_nr())


def switch_off(autocast: torch.autocast) -> None:
    autocast._enabled = False


def map_tensors(change: Callable[[torch.Tensor], object], nested: object) -> Any:  # noqa: ANN401
    return tree_map_only(torch.Tensor, change, nested)


def pytorchs_decompositions() -> dict[object, Callable[..., Any]]:
    """By overload. The import takes half a second, so it waits until one is needed."""
    from torch._decomp import decomposition_table

    table: dict[object, Callable[..., Any]] = decomposition_table
    return table


def keep_to_plain_forms() -> None:
    """By default, optimizers take their foreach forms on a GPU alone, and TorchScript fuses there.

    Some foreach forms arrange their arithmetic differently from the plain ones.
    """
    optimizers: Any = sys.modules["torch.optim.optimizer"]
    optimizers._get_foreach_kernels_supported_devices = list
    torch._C._jit_set_texpr_fuser_enabled(False)
