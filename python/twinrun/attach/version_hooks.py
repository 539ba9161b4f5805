"""Connects the widening and a trial of `twinrun.versions` to PyTorch."""

from __future__ import annotations

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer
from torch.optim.optimizer import register_optimizer_step_pre_hook

from twinrun.interpreter.places import Owner, here, owner_of
from twinrun.interpreter.wrapping import Function, wrap
from twinrun.loop.loop import Loop
from twinrun.probe.internals import (
    DispatchMode,
    backward_pass,
    is_plain,
    own_tensors,
    plain_ops,
    switch_off,
)
from twinrun.probe.native import Native
from twinrun.probe.settings import setting
from twinrun.probe.tensors import tensors_in
from twinrun.versions.attention import describe_attention
from twinrun.versions.schemas import Arguments, schema_for
from twinrun.versions.trace import Kind, Slot
from twinrun.versions.trial import Trial
from twinrun.versions.widening import Widening

_MOST_RESULTS = 256


class VersionHooks(DispatchMode):
    def __init__(self, native: Native, loop: Loop) -> None:
        super().__init__()
        self._native = native
        self._loop = loop
        self._widening = Widening() if setting("WIDENS") else None
        self._trial = None
        if part := setting("GRAFT_PART"):
            self._trial = Trial(part, Path(setting("GRAFT_FOLDER")), self._own_ops)
        self._first_step = int(setting("GRAFT_STEP") or 0)
        self._has_loss = False
        self._process = os.getpid()

    def install(self) -> None:
        os.environ["TORCHDYNAMO_DISABLE"] = "1"  # A compiled graph would hide its modules and ops.
        self._loop.around_modules = self._call_module
        if self._widening:
            wrap(torch.autocast, "__init__", _without_autocast)
            for name in ("register_parameter", "register_buffer"):
                wrap(nn.Module, name, self._register_weight)
        if self._trial:
            register_optimizer_step_pre_hook(self._before_optimizer)
            wrap(nn.functional, "scaled_dot_product_attention", self._attend)
            wrap(nn.Module, "__setattr__", self._assign)
            self._loop.on_result = self._add_result
            self._loop.steps.before_exit = self._finish
            atexit.register(self._finish)
        self.__enter__()

    def __torch_dispatch__(
        self,
        function: Any,  # noqa: ANN401
        types: object,
        arguments: tuple[Any, ...] = (),
        keywords: Arguments | None = None,
    ) -> object:
        schema, keywords = schema_for(function), keywords or {}
        if schema.is_composite:  # Under `inference_mode`, nothing has taken it apart yet.
            with self:
                return function.decompose(*arguments, **keywords)

        def run(given: Arguments) -> object:
            trial = self._active_trial()
            if trial is None:
                return schema.call(function, given)
            with self._own_ops():
                after = trial.tracer.before(function, schema, given)
            result = schema.call(function, given)
            with self._own_ops():
                after(result)
                if schema.name == "aten::_local_scalar_dense" and _is_the_users_call():
                    self._add_result("item", given["self"])
                elif schema.name == "aten::multinomial":
                    self._add_result("multinomial", given["self"])
            return result

        given = schema.named(arguments, keywords)
        return self._widening.run(schema, given, run) if self._widening else run(given)

    def _active_trial(self) -> Trial | None:
        steps = self._loop.steps
        is_followed = (
            self._trial and self._trial.is_on and steps.is_on and steps.count >= self._first_step
        )
        return self._trial if is_followed else None

    @contextmanager
    def _own_ops(self) -> Iterator[None]:
        with self._native.unrecorded(), plain_ops():
            yield

    def _call_module(
        self, call: Function, module: nn.Module, arguments: tuple[Any, ...], keywords: Arguments
    ) -> object:
        self._widen_weights_of(module)
        trial = self._active_trial()
        if trial and not trial.tracer.modules and backward_pass() == -1:
            self._begin_outermost(trial, module)
        if trial is None or not trial.is_on:
            return call(module, *arguments, **keywords)
        if backward_pass() != -1:  # Checkpointing runs it again. Only its ops are followed.
            trial.tracer.modules.append(self._loop.member(module).title)
            try:
                return call(module, *arguments, **keywords)
            finally:
                trial.tracer.modules.pop()
        with self._own_ops():
            trial.boundaries.enter(module, self._loop.member(module).title, arguments, keywords)
        output = None
        try:
            output = call(module, *arguments, **keywords)
        finally:
            with self._own_ops():
                output = trial.boundaries.leave(output)
        return output

    def _begin_outermost(self, trial: Trial, module: nn.Module) -> None:
        steps = self._loop.steps
        if self._has_loss and steps.count > trial.boundaries.step:
            self._finish()  # The program updates its weights without an optimizer.
            return
        trial.boundaries.step = steps.count
        with self._own_ops():
            trial.check_budget()
            for name, _, tensor in self._loop.member(module).model.tensors() if trial.is_on else ():
                if self._widening:
                    self._widening.widen_weight(tensor)
                if is_plain(tensor) and not tensor.is_complex():
                    trial.add_weight(name, tensor)

    def _add_result(self, way: str, value: object) -> None:
        """`way` is "loss", or how the program takes the values out."""
        if (trial := self._active_trial()) and not trial.tracer.modules:
            self._has_loss |= way == "loss"
            slot = (
                Slot("loss", Kind.LOSS)
                if way == "loss"
                else Slot(f"read-out::{way}", Kind.READ_OUT)
            )
            with self._own_ops():
                for tensor in tensors_in(value, _MOST_RESULTS):
                    trial.boundaries.add_result(slot, tensor)

    def _assign(self, original: Function, module: nn.Module, name: str, value: object) -> None:
        original(module, name, value)
        if self._trial and self._trial.is_on:
            self._trial.tracer.note_assignment(module, name, value)

    def _attend(self, original: Function, *arguments: object, **keywords: object) -> object:
        if not (trial := self._active_trial()):
            return original(*arguments, **keywords)
        schema = schema_for(torch.ops.aten.scaled_dot_product_attention.default)
        given = schema.defaults | schema.named(arguments, keywords)
        with self._own_ops():
            trial.tracer.attention = describe_attention(given, trial.tracer.call)
        try:
            return original(*arguments, **keywords)
        finally:
            trial.tracer.attention = None

    def _register_weight(
        self,
        original: Function,
        module: nn.Module,
        name: str,
        *arguments: object,
        **keywords: object,
    ) -> None:
        original(module, name, *arguments, **keywords)
        self._widen_weights_of(module)

    def _widen_weights_of(self, module: nn.Module) -> None:
        if self._widening:
            with self._own_ops():
                for tensors in own_tensors(module):
                    for tensor in tensors.values():
                        self._widening.widen_weight(tensor)

    def _before_optimizer(self, _optimizer: Optimizer, *_call: object) -> None:
        """Later steps begin with weights that differ by rounding, and the controls judge those."""
        if self._has_loss:
            self._finish()

    def _finish(self) -> None:
        if self._trial and self._trial.is_on and os.getpid() == self._process:
            with self._own_ops(), torch.no_grad():
                self._trial.finish()


def _without_autocast(
    original: Function, autocast: torch.autocast, *arguments: object, **keywords: object
) -> None:
    original(autocast, *arguments, **keywords)
    switch_off(autocast)


def _is_the_users_call() -> bool:
    """Libraries read many numbers for their own use, and two versions of them not the same ones."""
    source = here().source
    return source is not None and owner_of(source.file) is Owner.USER
