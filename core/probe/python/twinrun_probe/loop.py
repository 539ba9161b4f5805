"""Follows the training loop, and decides where its steps end.

A step ends when every optimizer that takes turns has had one. In a program without an optimizer it
ends when an outermost module is called again.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from twinrun_probe.generators import HostGenerators
from twinrun_probe.models import Member, Models
from twinrun_probe.native import NO_NAME, Native, Scope, address_of, addresses, words
from twinrun_probe.process import Process
from twinrun_probe.state import State, parameters_of

_MOST_OUTPUTS = 4
_MOST_IN_A_BATCH = 256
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
        self.is_paused = False
        """While a loader's transforms or the compiler call modules, which are no layers."""
        self._native = native
        self._process = process
        self._models = Models(native)
        self._state = State(native, self._models)
        self._generators = HostGenerators()
        self._thread = threading.get_ident()
        self._depth = 0
        self._optimizer_depth = 0
        self._turns = 0
        self._idle: set[int] = set()
        self._when_off: Callable[[], None] = lambda: None
        # Of this step.
        self._called: list[Member] = []
        self._stepped: set[int] = set()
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
            self._native.leave_with_one(output._cdata)
        else:
            self._native.leave(*addresses(tensors_in(output, _MOST_OUTPUTS)))
        if self._depth == 0 and not self._state.has_had_optimizer and not self._has_loss:
            self._native.mark_possible_end()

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

    def before_optimizer(self, optimizer: Optimizer, *, has_closure: bool) -> None:
        if not self.is_on:
            self._when_off()
            return
        self._thread = threading.get_ident()
        self._state.add_optimizer(optimizer)
        self._optimizer_depth += 1
        if self._optimizer_depth == 1:  # A wrapper may step another optimizer.
            self._begin_turn(optimizer)
            if not has_closure:
                self._add_gradients(optimizer)
        self._native.enter(NO_NAME, Scope.OPTIMIZER)

    def run_closure(self, optimizer: Optimizer, closure: Callable[[], Any]) -> Any:  # noqa: ANN401
        if not self.is_on:
            return closure()
        self._native.enter(NO_NAME, Scope.CLOSURE)
        try:
            loss = closure()
        except BaseException:
            self._leave_optimizer()  # PyTorch runs no hook after a step that raises.
            raise
        finally:
            self._native.leave(*_NOTHING)
        self._add_gradients(optimizer)
        return loss

    def after_optimizer(self, optimizer: Optimizer) -> None:
        if self.is_on and self._optimizer_depth > 0:
            self._leave_optimizer()
            if self._optimizer_depth == 0:
                self._end_turn(optimizer)

    @property
    def turns(self) -> int:
        """How often an optimizer has stepped."""
        return self._turns

    def skip_optimizer(self, optimizer: Optimizer) -> None:
        """For a step that a GradScaler leaves out."""
        self.before_optimizer(optimizer, has_closure=False)
        self.after_optimizer(optimizer)

    def stand_aside(self) -> None:
        """In a loader's worker, or a forked child."""
        was_on, self.is_on = self.is_on, False
        self._native.stand_aside()
        self._when_off = self._report_training if was_on else lambda: None

    def finish(self) -> None:
        if self.is_on and self._called and not self._state.has_had_optimizer:
            self._write_step()
        if self.is_on and (self._process.is_open or self._native.has_ops()):
            if not self._process.is_open:
                self._process.open_journal(trains=False)
            self._native.finish()
        self.stand_aside()

    def _leave_optimizer(self) -> None:
        self._optimizer_depth -= 1
        self._native.leave(*_NOTHING)

    def _add_gradients(self, optimizer: Optimizer) -> None:
        self._native.find_state(*words(self._state.find_rest(optimizer)))
        self._native.add_gradients(*words(self._state.parameters(optimizer)))

    def _begin_turn_without_optimizer(self, member: Member) -> None:
        # Beside a model, an activation or a loss may be called many times in a turn.
        leads = member.model.has_parameters or not self._models.with_parameters()
        if leads and any(member is earlier for earlier in self._called):
            self._end_step()
        if leads:
            self._called.append(member)

    def _begin_turn(self, optimizer: Optimizer) -> None:
        self._turns += 1
        self._idle.discard(id(optimizer))
        if id(optimizer) in self._stepped:
            # So those that the step has been waiting for do not take every turn.
            self._idle = {id(other) for other in self._state.optimizers()} - self._stepped
            self._end_step()

    def _end_turn(self, optimizer: Optimizer) -> None:
        self._stepped.add(id(optimizer))
        awaited = [
            other
            for other in self._state.optimizers()
            if id(other) not in self._stepped and id(other) not in self._idle
        ]
        if awaited:
            # One with the same parameters has been replaced, or is wrapped by this one.
            own = set(map(id, parameters_of(optimizer)))
            awaited = [other for other in awaited if own.isdisjoint(map(id, parameters_of(other)))]
        if not awaited:
            self._end_step()

    def _write_step(self) -> None:
        if not self._process.is_open:
            self._process.open_journal(trains=True)
        if self._has_loss and not self._stepped:
            self._native.add_gradients(*words(self._state.parameters(None)))
        self.is_on = not self._native.end_step(
            *words(self._state.end_step()), *self._generators.changes()
        )
        self._called.clear()
        self._stepped.clear()
        self._has_loss = False

    def _end_step(self) -> None:
        self._write_step()
        if not self.is_on:
            self._when_off = _exit_at_once  # For a program that catches everything.
            raise SystemExit(0)

    def _report_training(self) -> None:
        self._when_off = lambda: None
        self._native.report_unrecorded_process()


def _exit_at_once() -> None:
    sys.stdout.flush()
    os._exit(0)
