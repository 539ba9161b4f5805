"""Records each launch of a Triton kernel as one op, since the dispatcher sees none of them."""

from __future__ import annotations

import functools

from twinrun.interpreter.wrapping import Function
from twinrun.loop.loop import Loop
from twinrun.probe.native import Native, addresses
from twinrun.probe.tensors import tensors_in

_MOST_TENSORS = 256


def name_of_kernel(kernel: object) -> str:
    """An autotuner or a heuristic wraps the kernel, which wraps the function."""
    while hasattr(kernel, "fn"):
        kernel = kernel.fn
    return str(getattr(kernel, "__name__", "kernel"))


def _plain_values(values: list[object]) -> bytes:
    """The text of the numbers and strings. The text of other objects may hold an address."""
    return repr([value for value in values if isinstance(value, (int, float, str))]).encode()


class TritonKernels:
    def __init__(self, native: Native, loop: Loop) -> None:
        self._native = native
        self._loop = loop

    def launcher(self, original: Function, kernel: object, grid: object) -> Function:
        return functools.partial(self.launch, original(kernel, grid), kernel, grid)

    def launch(
        self, run: Function, kernel: object, grid: object, /, *given: object, **keywords: object
    ) -> object:
        if not self._loop.steps.is_on:
            return run(*given, **keywords)
        arguments = [*given, *keywords.values()]
        # A descriptor, or a tensor that is given another dtype, has the tensor as its base.
        tensors = tensors_in([getattr(each, "base", each) for each in arguments], _MOST_TENSORS)
        self._native.begin_triton_kernel(
            self._native.name(name_of_kernel(kernel)),
            *addresses(tensors),
            _plain_values([*arguments, *(grid if isinstance(grid, (tuple, list)) else ())]),
        )
        has_returned = False
        try:
            result = run(*given, **keywords)
            has_returned = True
        finally:
            self._native.end_opaque_op(*addresses(()), has_returned)
        return result
