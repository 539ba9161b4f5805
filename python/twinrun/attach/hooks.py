"""Connects a Loop to PyTorch, by global hooks and by wrapping functions, some of them private."""

from __future__ import annotations

import sys
from functools import partial, wraps
from typing import Any

import torch
from torch import nn
from torch.compiler import is_compiling
from torch.optim import Optimizer
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)

from twinrun.interpreter.imports import after_import
from twinrun.interpreter.wrapping import Function, hooks, wrap
from twinrun.launches.compiled_kernels import watch_kernels
from twinrun.launches.cuda_graphs import CudaGraphs, warm_up_from_zeros
from twinrun.launches.triton_kernels import TritonKernels
from twinrun.loop.loop import Loop
from twinrun.probe.event_writer import EventWriter
from twinrun.probe.events import events
from twinrun.probe.native import Native, addresses
from twinrun.probe.process import Process

Arguments = tuple[tuple[Any, ...], dict[str, Any]]

_READ_OUTS = {
    "__array__": "numpy",
    "__dlpack__": "numpy",
    "__reduce_ex__": "save",
    "__repr__": "print",
    "numpy": "numpy",
    "tolist": "tolist",
}


def follow_libraries(native: Native) -> None:
    """Taps the ops of libraries such as torchvision's. Switching kernels needs no other hook."""
    original = type(torch.ops).load_library

    @wraps(original)
    def load_library(*arguments: object, **keywords: object) -> None:
        original(*arguments, **keywords)
        native.tap_new_ops()

    type(torch.ops).load_library = load_library


def _infer_shapes_from_zeros() -> None:
    """A pipeline stage learns its shapes by running on uninitialised inputs, and drops the results.

    Those would differ between any two runs, so the inputs are zeroed. Older releases do so anyway.
    """

    def make_input(original: Function, stage: object, given: object) -> object:
        tensor = original(stage, given)
        if not isinstance(given, torch.Tensor):
            tensor.detach().zero_()
        return tensor

    stage = sys.modules["torch.distributed.pipelining.stage"].PipelineStage
    if hasattr(stage, "_to_tensor"):
        wrap(stage, "_to_tensor", make_input)


class Hooks:
    """torch.compile traces these hooks too. In a trace they do nothing, to avoid graph breaks."""

    def __init__(self, native: Native, process: Process, loop: Loop, writer: EventWriter) -> None:
        self._native = native
        self._process = process
        self._loop = loop
        self._writer = writer

    def install(self) -> None:
        self._follow_modules()
        self._follow_optimizers()
        self._follow_read_outs()
        self._follow_cuda_graphs()
        wrap(torch.autograd, "backward", self._backward)
        if torch.distributed.is_available():
            wrap(torch.distributed, "destroy_process_group", self._destroy_process_group)
        after_import("torch.distributed.pipelining.stage", _infer_shapes_from_zeros)
        after_import("torch._dynamo", self._follow_the_compiler)
        after_import("torch._inductor.output_code", self._follow_compiled_graphs)
        after_import("triton.runtime.jit", self._follow_triton)

    def _follow_modules(self) -> None:
        loop = self._loop

        call = nn.Module._call_impl

        # PyTorch's global module hooks would slow every call, and change what compiles.
        @wraps(call)
        def call_module(module: nn.Module, /, *arguments: object, **keywords: object) -> object:
            if is_compiling() or not loop.enter_module(module):
                return call(module, *arguments, **keywords)
            output = None
            try:
                if loop.around_modules:
                    output = loop.around_modules(call, module, arguments, keywords)
                else:
                    output = call(module, *arguments, **keywords)
            finally:
                loop.leave_module(output)
            return output

        def construct(
            original: Function, module: nn.Module, /, *arguments: object, **keywords: object
        ) -> None:
            original(module, *arguments, **keywords)
            loop.add_module(module)

        wrap(nn.Module, "__init__", construct)
        wrap(nn.Module, "__setstate__", construct)  # For copies, and loaded modules.
        nn.Module._call_impl = call_module
        self._call_module: Function = call_module
        hooks.add(Loop.enter_module, Loop.leave_module)

    def _follow_optimizers(self) -> None:
        loop = self._loop

        def before(
            optimizer: Optimizer, arguments: tuple[Any, ...], keywords: dict[str, Any]
        ) -> Arguments | None:
            if is_compiling():
                return None
            closure = keywords.get("closure", arguments[1] if len(arguments) > 1 else None)
            loop.before_optimizer(optimizer, sys._getframe(1), has_closure=callable(closure))
            if not callable(closure):
                return None
            watched = partial(loop.run_closure, optimizer, closure)
            if "closure" in keywords:
                return arguments, keywords | {"closure": watched}
            return (arguments[0], watched, *arguments[2:]), keywords

        def after(optimizer: Optimizer, _arguments: object, _keywords: object) -> None:
            if not is_compiling():
                loop.after_optimizer(optimizer)

        def construct(
            original: Function, optimizer: Optimizer, *arguments: object, **keywords: object
        ) -> None:
            original(optimizer, *arguments, **keywords)
            loop.add_optimizer(optimizer)

        def step_or_skip(
            original: Function,
            scaler: object,
            optimizer: Optimizer,
            *arguments: object,
            **keywords: object,
        ) -> object:
            calls = loop.optimizer_calls_begun
            result = original(scaler, optimizer, *arguments, **keywords)
            if loop.optimizer_calls_begun == calls:
                loop.skip_optimizer(getattr(optimizer, "optimizer", optimizer))
            return result

        register_optimizer_step_pre_hook(before)
        register_optimizer_step_post_hook(after)
        hooks.add(before, after)
        wrap(Optimizer, "__init__", construct)
        wrap(torch.amp.GradScaler, "step", step_or_skip)

    def _follow_read_outs(self) -> None:
        """Follows functions such as `tolist` and `numpy`, which read a tensor without an op."""

        def read_out(
            way: str, original: Function, /, *arguments: object, **keywords: object
        ) -> object:
            # Ignore PyTorch's own calls, as when it sends objects to other ranks. Keep those of
            # samplers, which show the order of the samples.
            caller = sys._getframe(2).f_globals.get("__name__", "")
            is_internal = caller.startswith("torch.") and not caller.startswith("torch.utils.data")
            if not caller.startswith("twinrun.") and (way in {"print", "save"} or not is_internal):
                self._loop.add_read_out(way, arguments[0] if arguments else keywords)
            return original(*arguments, **keywords)

        def follow_safetensors() -> None:
            for name in ("save", "save_file"):
                wrap(sys.modules["safetensors.torch"], name, partial(read_out, "save"))

        for method, way in _READ_OUTS.items():
            wrap(torch.Tensor, method, partial(read_out, way))
        after_import("safetensors.torch", follow_safetensors)

    def _follow_cuda_graphs(self) -> None:
        graphs = CudaGraphs(self._native, self._loop)
        wrap(torch.cuda.CUDAGraph, "capture_begin", graphs.begin_capture)
        wrap(torch.cuda.CUDAGraph, "capture_end", graphs.end_capture)
        wrap(torch.cuda.CUDAGraph, "replay", graphs.replay)
        for module in (torch.cuda, torch.cuda.graphs):
            wrap(module, "make_graphed_callables", warm_up_from_zeros)

    def _follow_triton(self) -> None:
        """Every kind of kernel is launched as `kernel[grid]`: plain, autotuned or interpreted."""
        kernels = TritonKernels(self._native, self._loop)
        interface = sys.modules["triton.runtime.jit"].KernelInterface
        wrap(interface, "__getitem__", kernels.launcher)
        hooks.add(TritonKernels.launch)

    def _backward(
        self, original: Function, tensors: object, *arguments: object, **keywords: object
    ) -> object:
        self._loop.add_loss(tensors)
        return original(tensors, *arguments, **keywords)

    def _destroy_process_group(
        self, original: Function, *arguments: object, **keywords: object
    ) -> None:
        self._process.look_for_rank()
        original(*arguments, **keywords)

    def _follow_the_compiler(self) -> None:
        dynamo = sys.modules["torch._dynamo"]

        def pause_recording(is_paused: bool, *_details: object) -> None:
            self._loop.is_paused = events.is_muted = is_paused
            self._native.pause_recording(is_paused)
            while hooks.before_compiling:
                hooks.before_compiling.pop()()

        def register() -> None:
            dynamo.callback_handler.register_start_callback(partial(pause_recording, True))
            dynamo.callback_handler.register_end_callback(partial(pause_recording, False))

        def clear_all_others(original: Function) -> None:
            original()
            register()

        register()
        wrap(dynamo.callback_handler, "clear", clear_all_others)  # torch.compiler.reset calls it.
        actions, strategy = dynamo.types.FrameAction, dynamo.types.FrameExecStrategy
        set_strategy = torch._C._dynamo.eval_frame.set_code_exec_strategy
        skip = strategy(actions.SKIP, actions.SKIP)
        hooks.hide_with(lambda function: set_strategy(function.__code__, skip))
        # This hook calls the program's own forward, which must still be compiled.
        set_strategy(self._call_module.__code__, strategy(actions.SKIP, actions.DEFAULT))

    def _follow_compiled_graphs(self) -> None:
        def run_graph(original: Function, graph: Any, inputs: list[object]) -> object:  # noqa: ANN401
            if not self._loop.steps.is_on:
                return original(graph, inputs)
            watch_kernels(graph, self._writer)
            written = (inputs[index] for index in graph.mutated_input_idxs)
            self._native.begin_compiled(*_addresses_in(inputs), *_addresses_in(written))
            outputs = None
            try:
                outputs = original(graph, inputs)
            finally:
                self._native.end_opaque_op(*_addresses_in(outputs or ()), outputs is not None)
            return outputs

        wrap(sys.modules["torch._inductor.output_code"].CompiledFxGraph, "__call__", run_graph)


def _addresses_in(values: Any) -> tuple[bytes, int]:  # noqa: ANN401
    return addresses(value for value in values if isinstance(value, torch.Tensor))
