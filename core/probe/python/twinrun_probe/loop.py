"""Follows the training loop, and decides where its steps end.

A step ends when every optimizer that takes turns has had one. Until there is an optimizer, it ends
when an outermost module is called again.
"""

from __future__ import annotations

import inspect
import os
import threading
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from twinrun_probe.generators import HostGenerators
from twinrun_probe.models import Member, Models
from twinrun_probe.native import NO_NAME, Native, Scope, address_of, addresses, words
from twinrun_probe.process import Process
from twinrun_probe.state import State
from twinrun_probe.turns import Turns

_MOST_OUTPUTS = 4
_MOST_IN_A_BATCH = 256
_SECONDS_TO_CLEAN_UP = 10
_NOTHING = words(())
_backward_pass = torch._C._current_graph_task_id


def tensors_in(value: object, most: int) -> list[torch.Tensor]:
    """The first few, from tuples, lists and dicts within each other."""
    if isinstance(value, torch.Tensor):
        return [value]
    found: list[torch.Tensor] = []
    waiting = [value]
    for _ in range(8 * most):  # A bound, also for a list that holds itself.
        if not waiting or len(found) == most:
            break
        item = waiting.pop()
        if isinstance(item, torch.Tensor):
            found.append(item)
        elif isinstance(item, (tuple, list)):
            waiting += reversed(item[:most])
        elif isinstance(item, Mapping):
            waiting += reversed(list(item.values())[:most])
    return found


class Loop:
    def __init__(self, native: Native, process: Process) -> None:
        self.is_on = True
        # While a loader's transforms or the compiler call modules, which are no layers.
        self.is_paused = False
        self.turns = Turns()
        self._native = native
        self._process = process
        self._models = Models(native)
        self._state = State(native, self._models)
        self._generators = HostGenerators()
        self._thread = threading.get_ident()
        self._depth = 0
        self._optimizer_calls: list[FrameType | None] = []
        self._steps = 0
        self._trains = False
        self._when_off: Callable[[], None] = lambda: None
        # Of this step.
        self._called: list[Member] = []
        self._has_loss = False

    def is_watching(self) -> bool:
        return self.is_on and not self.is_paused and threading.get_ident() == self._thread

    def enter_module(self, module: nn.Module) -> bool:
        """Returns whether it is followed, and must be left."""
        if _backward_pass() != -1 and self.is_on:
            self._depth += 1
            self._native.enter(self._models.member(module).name, Scope.RECOMPUTATION)
            return True
        if not self.is_watching():
            return False
        member = self._models.member(module)
        if self._depth == 0 and self._optimizer_calls:
            self._leave_failed_optimizers()
        if self._depth == 0 and not self._state.has_had_optimizer:
            self._begin_turn_without_optimizer(member)
        if member.model.members and member.model not in self._state.found_models:
            self._native.find_state(*words(self._state.find_model(member.model)))
        self._depth += 1
        if member.is_wrapper:
            self._native.enter(member.name, Scope.WRAPPER)
        elif torch.is_grad_enabled() or not self._state.has_had_optimizer:
            self._native.enter(member.name, Scope.LAYER)
        else:
            self._native.enter(member.name, Scope.LAYER_WITHOUT_GRAD)
        return True

    def leave_module(self, output: object) -> None:
        self._depth -= 1
        if not self.is_on:
            return
        if type(output) is torch.Tensor:
            self._native.leave_with_one(output._cdata)  # type: ignore[attr-defined]
        else:
            self._native.leave(*addresses(tensors_in(output, _MOST_OUTPUTS)))
        if self._depth == 0 and not self._state.has_had_optimizer and not self._has_loss:
            self._mark_possible_end([])

    def add_loss(self, roots: object) -> None:
        if self.is_watching() and _backward_pass() == -1:
            self._has_loss = True
            for root in tensors_in(roots, _MOST_OUTPUTS):
                if root.numel() == 1:
                    self._native.add_loss(address_of(root))

    def add_batch(self, batch: object) -> None:
        if self.is_watching() and (tensors := tensors_in(batch, _MOST_IN_A_BATCH)):
            self._native.add_batch(*addresses(tensors))

    def add_optimizer(self, optimizer: Optimizer) -> None:
        self._state.add_optimizer(optimizer)
        if self.is_on and threading.get_ident() != self._thread:
            self._thread = threading.get_ident()
            self._native.train_on_this_thread()

    def before_optimizer(
        self, optimizer: Optimizer, caller: FrameType | None, *, has_closure: bool
    ) -> None:
        """`caller` is a frame that lasts as long as the optimizer's step."""
        if not self.is_on:
            self._when_off()
            return
        self.add_optimizer(optimizer)
        self._leave_failed_optimizers()
        if not self._optimizer_calls:  # A wrapper may step another optimizer.
            if self.turns.begin(optimizer, self._state.optimizers()):
                self._end_step(at_mark=self.turns.may_have_ended)
            if not has_closure:
                self._add_gradients(optimizer)
        self._optimizer_calls.append(caller)
        self._native.enter(NO_NAME, Scope.OPTIMIZER)

    def run_closure(self, optimizer: Optimizer, closure: Callable[[], Any]) -> Any:  # noqa: ANN401
        if not self.is_on:
            return closure()
        self._native.enter(NO_NAME, Scope.CLOSURE)
        try:
            loss = closure()
        finally:
            self._native.leave(*_NOTHING)
        self._add_gradients(optimizer)
        return loss

    def after_optimizer(self, optimizer: Optimizer) -> None:
        if not self.is_on or not self._optimizer_calls:
            return
        self._leave_optimizer()
        if self._optimizer_calls:
            return
        if self.turns.end(optimizer, self._state.optimizers()):
            self._end_step(at_mark=False)
        elif self.turns.may_have_ended:
            self._mark_possible_end(self._state.current())

    def skip_optimizer(self, optimizer: Optimizer) -> None:
        """For a step that a GradScaler leaves out."""
        self.before_optimizer(optimizer, None, has_closure=False)
        self.after_optimizer(optimizer)

    def stand_aside(self) -> None:
        """In a loader's worker, or a forked child."""
        was_on, self.is_on = self.is_on, False
        self._native.stand_aside()
        self._when_off = self._report_training if was_on else lambda: None

    def finish(self) -> None:
        if self.is_on and self._called and not self._state.has_had_optimizer:
            self._write_step(at_mark=not self._has_loss)
        if self.is_on and (self._process.is_open or self._native.has_ops()):
            self._process.open_journal()
            self._native.finish()
        self.stand_aside()

    def _leave_optimizer(self) -> None:
        self._optimizer_calls.pop()
        self._native.leave(*_NOTHING)

    def _leave_failed_optimizers(self) -> None:
        """PyTorch runs no hook after a step that raises."""
        while self._optimizer_calls and not _is_running(self._optimizer_calls[-1]):
            self._leave_optimizer()

    def _add_gradients(self, optimizer: Optimizer) -> None:
        if rest := self._state.find_rest(optimizer):
            self._native.find_state(*words(rest))
        self._native.add_gradients(*words(self._state.parameters(optimizer)))

    def _begin_turn_without_optimizer(self, member: Member) -> None:
        # Beside a model, an activation or a loss may be called many times in a turn.
        leads = member.model.has_parameters or not self._models.with_parameters()
        if leads and any(member is earlier for earlier in self._called):
            self._end_step(at_mark=not self._has_loss)
        if leads:
            self._called.append(member)

    def _mark_possible_end(self, state: list[int]) -> None:
        self._generators.look()
        self._native.mark_possible_end(*words(state))

    def _write_step(self, *, at_mark: bool) -> None:
        self._process.open_journal()
        has_stepped = self.turns.count > 0
        if not self._trains and (has_stepped or self._has_loss):
            self._trains = True
            self._native.begin_training()
            if self._steps > 0:
                self._note(f"Training begins at step {self._steps}, after forward passes alone.")
        elif not self._trains and str(self._steps + 1) == os.environ.get("TWINRUN_STEPS"):
            self._note("These steps were forward passes; any later training was not reached.")
        if self._has_loss and not has_stepped:
            self._native.add_gradients(*words(self._state.parameters(None)))
        if at_mark:
            self._native.cut_at_mark()
        else:
            self._generators.look()
        # An optimizer's mark has the state as it was then.
        state = [] if at_mark and has_stepped else self._state.current()
        self.is_on = not self._native.end_step(*words(state), *self._generators.take_changes())
        self._steps += 1
        self._state.end_step()
        self.turns.end_step()
        self._called.clear()
        self._has_loss = False

    def _end_step(self, *, at_mark: bool) -> None:
        self._write_step(at_mark=at_mark)
        if not self.is_on:
            # For a program that catches everything, or that waits for a thread of its own.
            self._when_off = _exit_at_once
            deadline = threading.Timer(_SECONDS_TO_CLEAN_UP, _exit_at_once)
            deadline.daemon = True
            deadline.start()
            raise SystemExit(0)

    def _note(self, sentence: str) -> None:
        self._native.add_note(self._native.name(sentence))

    def _report_training(self) -> None:
        self._when_off = lambda: None
        self._native.report_unrecorded_process()


def _is_running(wanted: FrameType | None) -> bool:
    frame = inspect.currentframe()
    while frame is not None and frame is not wanted:
        frame = frame.f_back
    return frame is not None


def _exit_at_once() -> None:
    os._exit(0)
