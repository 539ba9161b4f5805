"""Learns which optimizers are called in every step. One call of an optimizer is its *turn*."""

from __future__ import annotations

from torch.optim import Optimizer

from twinrun.loop.state import parameters_of


class Turns:
    def __init__(self) -> None:
        self.count = 0
        # True if the step waits only for optimizers that were never called, and may be unused.
        self.may_have_ended = False
        self._in_this_step: set[int] = set()
        self._ever: set[int] = set()
        self._idle: set[int] = set()

    def begin(self, optimizer: Optimizer, optimizers: list[Optimizer]) -> bool:
        """Returns whether this optimizer already ran in this step, so that a new step has begun."""
        self.count += 1
        self._idle.discard(id(optimizer))
        if id(optimizer) not in self._in_this_step:
            return False
        self._idle = set(map(id, optimizers)) - self._in_this_step
        return True

    def end(self, optimizer: Optimizer, optimizers: list[Optimizer]) -> bool:
        """Returns whether that ends the step."""
        self._in_this_step.add(id(optimizer))
        self._ever.add(id(optimizer))
        awaited = [
            other for other in optimizers if id(other) not in self._in_this_step | self._idle
        ]
        if awaited:
            # Ignore an optimizer with the same parameters: this one has replaced it or wraps it.
            own = set(map(id, parameters_of(optimizer)))
            awaited = [other for other in awaited if own.isdisjoint(map(id, parameters_of(other)))]
        self.may_have_ended = self._ever.isdisjoint(map(id, awaited))
        return not awaited

    def end_step(self) -> None:
        self._in_this_step.clear()
