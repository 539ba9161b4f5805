"""The part of `--kernels portable` that lives in Python."""

from __future__ import annotations

import os
import sys
import warnings
from functools import cache

import torch

from twinrun.interpreter.imports import after_import
from twinrun.interpreter.wrapping import Function, wrap
from twinrun.launches.triton_kernels import name_of_kernel
from twinrun.portable.decompositions import decomposition_of
from twinrun.portable.layers import composites
from twinrun.probe.internals import keep_to_plain_forms
from twinrun.probe.native import DecompositionFinder, Native


@cache
def _say_that_nothing_is_compiled() -> None:
    print(
        "twinrun: Compiled code runs eagerly, because generated kernels are not portable.",
        file=sys.stderr,
        flush=True,
    )


def _compile(original: Function, *arguments: object, **keywords: object) -> object:
    _say_that_nothing_is_compiled()
    return original(*arguments, **keywords)


class PortableHooks:
    """Must live as long as the process, since the dispatcher and the probe call into it."""

    def __init__(self, native: Native) -> None:
        self._native = native
        self._kernels = torch.library.Library("aten", "IMPL")
        self._finder = DecompositionFinder(self._register_decomposition)
        self._asked: set[str] = set()

    def install(self) -> None:
        self._native.find_decompositions_with(self._finder)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # PyTorch warns when a kernel replaces another.
            for name, function in composites().items():
                # Autograd then differentiates the parts. The last two keys serve inference mode.
                for key in ("AutogradCPU", "AutogradCUDA", "CPU", "CUDA"):
                    self._kernels.impl(name, function, key)
        keep_to_plain_forms()
        torch.backends.mha.set_fastpath_enabled(False)
        os.environ["TORCHDYNAMO_DISABLE"] = "1"
        wrap(torch, "compile", _compile)
        after_import("triton.runtime.jit", self._follow_triton)

    def _register_decomposition(self, op: bytes, was_declined: bool) -> None:
        library, _, name = op.decode().partition("::")
        if library == "aten" and name not in self._asked:
            if decomposition := decomposition_of(name, was_declined):
                self._kernels.impl(name, decomposition, "PrivateUse3", allow_override=True)
            self._asked.add(name)

    def _follow_triton(self) -> None:
        def launcher(original: Function, kernel: object, grid: object) -> object:
            self._native.report_unportable(self._native.name(f"triton::{name_of_kernel(kernel)}"))
            return original(kernel, grid)

        wrap(sys.modules["triton.runtime.jit"].KernelInterface, "__getitem__", launcher)
