"""Decides where the training loop's steps end, and writes each one to the journal.

A step ends when every optimizer in use has been called. Until the program has an optimizer, a step
ends when an outermost module is called for the second time.

Sometimes only the next call shows that a step had already ended. So the probe is given a *mark* at
each possible end, and the step can later be cut there.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable

from torch.optim import Optimizer

from twinrun.inputs.generators import HostGenerators
from twinrun.inputs.tape import tape
from twinrun.loop.models import Member, Models
from twinrun.loop.modes import Modes
from twinrun.loop.progress import Progress
from twinrun.loop.state import State
from twinrun.loop.turns import Turns
from twinrun.probe.events import events
from twinrun.probe.native import Native, words
from twinrun.probe.process import Process
from twinrun.probe.settings import setting

_SECONDS_TO_CLEAN_UP = 10


def _exit_at_once() -> None:
    os._exit(0)


class Steps:
    def __init__(self, native: Native, process: Process, models: Models, state: State) -> None:
        self.is_on = True
        # Called if the program goes on training after the recording has ended.
        self.when_off: Callable[[], None] = lambda: None
        self.before_exit: Callable[[], None] = lambda: None  # For when `--steps` ends the program.
        self.wants_layers = native.wants_layers()
        self.has_loss = False
        self.turns = Turns()
        self.modes = Modes()
        self.progress = Progress(native)
        self._native = native
        self._process = process
        self._models = models
        self._state = state
        self._generators = HostGenerators()
        self.count = 0
        self._trains = False
        self._called: list[Member] = []  # The outermost modules that this step has called.

    def begin_turn(self, optimizer: Optimizer) -> None:
        if self.turns.begin(optimizer, self._state.optimizers()):
            self._end(at_mark=self.turns.may_have_ended)

    def end_turn(self, optimizer: Optimizer) -> None:
        if self.turns.end(optimizer, self._state.optimizers()):
            self._end(at_mark=False)
        elif self.turns.may_have_ended:
            self._mark_possible_end(self._current_state())

    def begin_forward(self, member: Member) -> None:
        """Call this before an outermost module runs."""
        if self._state.has_had_optimizer:
            return
        # A module without parameters, such as a loss, may be called many times in one step.
        if member.model.has_parameters or not self._models.with_parameters():
            if any(member is earlier for earlier in self._called):
                self._end(at_mark=not self.has_loss)
            self._called.append(member)

    def end_forward(self) -> None:
        if not (self._state.has_had_optimizer or self.has_loss):
            self._mark_possible_end([])

    def disable(self) -> None:
        """Stops recording, and all kernels but portable ones, as in a worker or a forked child."""
        was_on, self.is_on = self.is_on, False
        events.is_on = False
        self._native.disable()
        self.when_off = self._report_training if was_on else lambda: None

    def finish(self) -> None:
        if self._process.is_fork_server():
            self.disable()
        if self.is_on and self._called and not self._state.has_had_optimizer:
            self._write(at_mark=not self.has_loss)
        if self.is_on and (self._process.is_open or self._native.has_ops()):
            self._open_journal()
            self._native.finish(*words(self._state.final()))
        self.disable()

    def _open_journal(self) -> None:
        if not self._process.is_open:
            self._process.open_journal(self._models.weight_types())

    def _current_state(self) -> list[int]:
        return self._state.current(with_optimizer_state=self.wants_layers)

    def _mark_possible_end(self, state: list[int]) -> None:
        self._generators.look()
        self._native.mark_possible_end(*words(state))
        self.wants_layers = self._native.wants_layers()

    def _write(self, *, at_mark: bool) -> None:
        self._open_journal()
        has_stepped = self.turns.count > 0
        if not self._trains and (has_stepped or self.has_loss):
            self._trains = True
            self._native.begin_training()
            if self.count > 0:
                self._note(f"Training begins at step {self.count}, after forward passes alone.")
        elif not self._trains and str(self.count + 1) == setting("STEPS"):
            self._note("These steps were forward passes; any later training was not reached.")
        if self.has_loss and not has_stepped:
            self._native.add_gradients(*words(self._state.parameters(None)))
        if at_mark:
            self._native.cut_at_mark()
        else:
            self._generators.look()
        self.progress.end_step()
        if has_stepped:
            self.modes.end_training_step()
        events.renew()
        # A mark that follows an optimizer already holds the state as it was at that point.
        state = [] if at_mark and has_stepped else self._current_state()
        if self._native.end_step(*words(state), *self._generators.take_changes()):
            self._native.finish(*words(self._state.final()))
            self.is_on = False
        self.wants_layers = self._native.wants_layers()
        events.is_on &= self.is_on
        self.count += 1
        tape.step = self.count
        self._state.end_step()
        self.turns.end_step()
        self._called.clear()
        self.has_loss = False

    def _end(self, *, at_mark: bool) -> None:
        self._write(at_mark=at_mark)
        if not self.is_on:
            self.before_exit()
            # The program may catch SystemExit or wait for a thread, so it is ended by force later.
            self.when_off = _exit_at_once
            deadline = threading.Timer(_SECONDS_TO_CLEAN_UP, _exit_at_once)
            deadline.daemon = True
            deadline.start()
            raise SystemExit(0)

    def _note(self, sentence: str) -> None:
        self._native.add_note(self._native.name(sentence))

    def _report_training(self) -> None:
        self.when_off = lambda: None
        self._native.report_unrecorded_process()
