"""Tells the probe about each call of a module or an optimizer, and passes it on to `Steps`."""

from __future__ import annotations

import inspect
import sys
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from twinrun.inputs.checkpoints import (
    copy_files_to_resume_from,
    is_a_checkpoint,
    note_file,
    path_of,
    was_written_by_twin,
)
from twinrun.loop.attributes import Attributes
from twinrun.loop.models import Member, Model, Models
from twinrun.loop.state import Found, State, alive, parameters_of
from twinrun.loop.steps import Steps
from twinrun.probe.events import Kind
from twinrun.probe.internals import address_of, backward_pass, without_transforms
from twinrun.probe.native import NO_NAME, Native, Scope, addresses, words
from twinrun.probe.process import Process
from twinrun.probe.tensors import plain_parts, tensors_in

_MOST_OUTPUTS = 4
_MOST_IN_A_BATCH = 256
_MOST_READ_OUT = 1_000_000
_SHALLOW_DEPTH = 16
_NOTHING = words(())


@dataclass
class CapturedTurn:
    """What happened while a CUDA graph was captured, and so happens in each of its replays."""

    found: Found = field(default_factory=Found)
    outermost_modules: list[Member] = field(default_factory=list)
    optimizers: list[weakref.ref[Optimizer]] = field(default_factory=list)
    has_loss: bool = False


class Loop:
    def __init__(self, native: Native, process: Process) -> None:
        # Set while a loader's transforms or the compiler run: the modules they call are not layers.
        self.is_paused = False
        self.optimizer_calls_begun = 0
        # A trial that compares two versions sets these two.
        self.around_modules: Callable[..., object] | None = None
        self.on_result: Callable[[str, object], None] = lambda _way, _value: None
        self._native = native
        self._models = Models(native)
        self._state = State(native, self._models)
        self.steps = Steps(native, process, self._models, self._state)
        self._thread = threading.get_ident()
        self._trains = False
        # For each module that is being called, whether the C++ probe has been told of it.
        self._calls: list[bool] = []
        self._deepest = _SHALLOW_DEPTH
        self._optimizer_calls: list[FrameType | None] = []
        self._capture: CapturedTurn | None = None
        self._empty_wrapper: Member | None = None  # A wrapper that has not called a module yet.
        self._may_resume_here = True  # The run has just begun, or has saved a checkpoint.
        self._has_used_a_file = False
        self._has_saved_training = False
        self._attributes = Attributes()

    def is_watching(self) -> bool:
        return self.steps.is_on and not self.is_paused and threading.get_ident() == self._thread

    def member(self, module: nn.Module) -> Member:
        return self._models.member(module)

    def enter_module(self, module: nn.Module) -> bool:
        """Returns whether the call is recorded. If so, call `leave_module` after it."""
        depth = len(self._calls)
        if depth > self._deepest:
            # Our hook adds a frame to each module's call, so deep models need a higher limit.
            self._deepest = depth
            sys.setrecursionlimit(sys.getrecursionlimit() + 2)
        if depth > 0 and self._models.only_wraps_a_function(module):
            return False
        if backward_pass() != -1 and self.steps.is_on:
            self._calls.append(True)
            self._native.enter(self._models.member(module).name, Scope.RECOMPUTATION)
            return True
        # A module without weights may be a transform, in a thread that fetches batches ahead.
        if not self.is_watching():
            if depth == 0 and next(module.parameters(), None) is not None:
                self._follow_this_thread()
            if not self.is_watching():
                return False
        member = self._models.member(module)
        if depth == 0:
            self._enter_outermost(member)
        if member.model not in self._state.found.models and member.model.members:
            self._find_model(member.model)
        if module.training != member.was_training:
            member.was_training = module.training
            self.steps.modes.note_mode(module, member.title)
        self._calls.append(self.steps.wants_layers)
        if self.steps.wants_layers:
            self._empty_wrapper = member if member.is_wrapper else None
            scope = Scope.WRAPPER if member.is_wrapper else self._layer_scope()
            self._native.enter(member.name, scope)
        return True

    def leave_module(self, output: object) -> None:
        if self._calls.pop() and self.steps.is_on:
            self._leave_layer(output)
        if not self._calls and self.steps.is_on:
            self._mark_end_of_forward()

    def add_loss(self, roots: object) -> None:
        if self.is_watching() and backward_pass() == -1:
            self._note_resume_point()  # For a program that has no modules.
            self.on_result("loss", roots)
            if self._capture:
                self._capture.has_loss = True
            else:
                self.steps.has_loss = True
            for root in tensors_in(roots, _MOST_OUTPUTS):
                for _, part in plain_parts(root)[:1]:
                    self._native.add_loss(address_of(part))

    def add_batch(self, batch: object) -> None:
        if self.is_watching() and (tensors := tensors_in(batch, _MOST_IN_A_BATCH)):
            self._native.add_batch(*addresses(tensors))

    def add_module(self, module: nn.Module) -> None:
        if self.steps.is_on and not self.is_paused:
            self._models.add_to_live(module)

    def add_read_out(self, way: str, value: object) -> None:
        if not self._calls and threading.current_thread() is threading.main_thread():
            self._follow_this_thread()
        if self.steps.is_on and threading.get_ident() == self._thread:  # Also inside a loader.
            self.on_result(way, value)
            for tensor in tensors_in(value, _MOST_READ_OUT):
                self._native.add_read_out(self._native.name(way), *addresses([tensor]))

    def add_loaded_file(self, file: object) -> None:
        if self.steps.is_on and (path := path_of(file)) and was_written_by_twin(path):
            self._native.add_inherited_file(self._native.name(path))
        if self.is_watching():
            note_file(Kind.LOAD, file)
            self._has_used_a_file = True
            self._may_resume_here |= self.optimizer_calls_begun == 0

    def add_saved_file(self, file: object) -> None:
        if is_a_checkpoint(file):
            self._may_resume_here = self._has_used_a_file = True
            self._has_saved_training |= self.optimizer_calls_begun > 0
        note_file(Kind.SAVE, file)

    def add_optimizer(self, optimizer: Optimizer) -> None:
        self._state.add_optimizer(optimizer)
        self._trains = True
        self._move_to_this_thread()

    def before_optimizer(
        self, optimizer: Optimizer, caller: FrameType | None, *, has_closure: bool
    ) -> None:
        """`caller` is a frame that lasts as long as the optimizer's step."""
        if not self.steps.is_on:
            self.steps.when_off()
            return
        self.optimizer_calls_begun += 1
        self.add_optimizer(optimizer)
        self.steps.progress.note_step(optimizer)
        self._leave_failed_optimizers()
        if not self._optimizer_calls:  # A wrapper may step another optimizer.
            if not self._capture:
                self.steps.begin_turn(optimizer)
            if not has_closure:
                self._add_gradients(optimizer)
        self._optimizer_calls.append(caller)
        self._native.enter(NO_NAME, Scope.OPTIMIZER)

    def run_closure(self, optimizer: Optimizer, closure: Callable[[], Any]) -> Any:  # noqa: ANN401
        if not self.steps.is_on:
            return closure()
        self._native.enter(NO_NAME, Scope.CLOSURE)
        try:
            loss = closure()
        finally:
            self._native.leave(*_NOTHING)
        self._add_gradients(optimizer)
        return loss

    def after_optimizer(self, optimizer: Optimizer) -> None:
        if not self.steps.is_on or not self._optimizer_calls:
            return
        self._leave_optimizer()
        if self._optimizer_calls:
            return
        if not self._capture:
            self.steps.end_turn(optimizer)
        elif weakref.ref(optimizer) not in self._capture.optimizers:
            self._capture.optimizers.append(weakref.ref(optimizer))

    def begin_capture(self) -> None:
        # The graph collects its own list of models and tensors. The step's list is set aside until
        # the capture ends.
        self._capture = CapturedTurn(self._state.found)
        self._state.found = Found()
        self.steps.wants_layers = self._native.wants_layers()

    def end_capture(self) -> CapturedTurn:
        turn, self._capture = self._capture or CapturedTurn(), None
        turn.found, self._state.found = self._state.found, turn.found
        return turn

    def before_replay(self, turn: CapturedTurn) -> None:
        if not self.steps.is_on and turn.optimizers:
            self.steps.when_off()
        if not self.is_watching():
            return
        if not self._calls:
            for member in turn.outermost_modules[:1]:
                self.steps.begin_forward(member)
        for optimizer in alive(turn.optimizers)[:1]:
            self.steps.begin_turn(optimizer)

    def after_replay(self, turn: CapturedTurn) -> None:
        if not self.is_watching():
            return
        self._state.found.add(turn.found)
        self.steps.has_loss |= turn.has_loss
        if turn.outermost_modules:
            self._mark_end_of_forward()
        # The graph has run as a whole, so a step cannot end between its optimizers.
        if optimizers := alive(turn.optimizers):
            for optimizer in optimizers[:-1]:
                self.steps.turns.end(optimizer, self._state.optimizers())
            self.steps.end_turn(optimizers[-1])

    def skip_optimizer(self, optimizer: Optimizer) -> None:
        """Counts an update that a GradScaler has skipped as a call of the optimizer."""
        self.before_optimizer(optimizer, None, has_closure=False)
        self.after_optimizer(optimizer)

    def _follow_this_thread(self) -> None:
        """Without training, a model may run on a thread of its own, as behind a streamer.

        Among several such threads, timing would decide which one is followed, so none is. Daemon
        threads are a library's own, and are not counted or followed.
        """
        if self._trains or self.is_paused or threading.get_ident() == self._thread:
            return
        current = threading.current_thread()
        others = [each for each in threading.enumerate() if not each.daemon and each is not current]
        if current is threading.main_thread() or (len(others) <= 1 and not current.daemon):
            self._move_to_this_thread()

    def _move_to_this_thread(self) -> None:
        if self.steps.is_on and threading.get_ident() != self._thread:
            self._thread = threading.get_ident()
            self._native.train_on_this_thread()

    def _enter_outermost(self, member: Member) -> None:
        self._leave_failed_optimizers()
        if self._capture:
            self._capture.outermost_modules.append(member)
        else:
            self.steps.begin_forward(member)
            self._note_resume_point()

    def _note_resume_point(self) -> None:
        """By the next forward that trains, a checkpoint is whole and has its final name."""
        if self._may_resume_here and self._trains and torch.is_grad_enabled():
            self._may_resume_here = False
            self._attributes.note(has_used_a_file=self._has_used_a_file)
            self.steps.progress.note_unrestored_optimizers()
            if self._has_saved_training:
                copy_files_to_resume_from()

    def _find_model(self, model: Model) -> None:
        if self.steps.wants_layers:
            self._native.find_state(*words(self._state.find_model(model)))
        else:
            self._state.found.models[model] = set()

    def _leave_layer(self, output: object) -> None:
        # Its model was compiled whole, so record the wrapper as that layer.
        if self._empty_wrapper:
            self._native.leave(*_NOTHING)
            self._native.enter(self._empty_wrapper.name, self._layer_scope())
            self._empty_wrapper = None
        if type(output) is torch.Tensor:
            self._native.leave_with_one(address_of(without_transforms(output)))
        else:
            self._native.leave(*addresses(tensors_in(output, _MOST_OUTPUTS)))

    def _layer_scope(self) -> Scope:
        is_apart = self._state.has_had_optimizer and not torch.is_grad_enabled()
        return Scope.LAYER_WITHOUT_GRAD if is_apart else Scope.LAYER

    def _mark_end_of_forward(self) -> None:
        if not (self._calls or self._capture):
            self.steps.end_forward()

    def _leave_optimizer(self) -> None:
        self._optimizer_calls.pop()
        self._native.leave(*_NOTHING)

    def _leave_failed_optimizers(self) -> None:
        """PyTorch runs no hook after a step that raises."""
        while self._optimizer_calls and not _is_running(self._optimizer_calls[-1]):
            self._leave_optimizer()

    def _add_gradients(self, optimizer: Optimizer) -> None:
        if not self.steps.wants_layers:
            self._state.found.tensor_ids.update(map(id, parameters_of(optimizer)))
            return
        if rest := self._state.find_rest(optimizer):
            self._native.find_state(*words(rest))
        self._native.add_gradients(*words(self._state.parameters(optimizer)))


def _is_running(wanted: FrameType | None) -> bool:
    frame = inspect.currentframe()
    while frame is not None and frame is not wanted:
        frame = frame.f_back
    return frame is not None
