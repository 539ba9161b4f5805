"""Records what a resumed run has to restore, such as learning rates and the loss scale."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from torch import nn
from torch.optim import Optimizer

from twinrun.interpreter.places import Place, here, is_housekeeping
from twinrun.interpreter.wrapping import ByIdentity, Function
from twinrun.loop.state import parameters_of
from twinrun.probe.events import Event, Kind, Values, events, plain_values
from twinrun.probe.internals import scaler_state
from twinrun.probe.native import Native

_MOST_GROUPS = 16


def _optimizer_settings(optimizer: Optimizer) -> dict[str, object]:
    groups = optimizer.param_groups[:_MOST_GROUPS]
    return {
        ("learning rate" if name == "lr" else f"{name}") + (f" of group {at}" if at else ""): value
        for at, group in enumerate(groups)
        for name, value in group.items()
    }


def _public_attributes(holder: object) -> dict[str, object]:
    return {name: value for name, value in vars(holder).items() if name[0] != "_"}


def _shapes_of(optimizer: Optimizer) -> list[tuple[int, ...]]:
    return [tuple(each.shape) for each in parameters_of(optimizer)]


class Progress:
    def __init__(self, native: Native) -> None:
        self._native = native
        self._places = {kind: ByIdentity[Place]() for kind in Kind}
        self._have_stepped = ByIdentity[bool]()
        self._were_restored = ByIdentity[bool]()
        self._reported: dict[tuple[Kind, int], Values] = {}
        self._readers: dict[Kind, Callable[[Any], dict[str, object]]] = {
            Kind.OPTIMIZER: _optimizer_settings,
            Kind.SCHEDULER: _public_attributes,
            Kind.SCALER: self._scaler_state,
        }

    def construct(
        self, kind: Kind, original: Function, holder: object, /, *given: object, **keywords: object
    ) -> None:
        original(holder, *given, **keywords)
        self._places[kind][holder] = here()

    def end_step(self) -> None:
        if not events.is_on:
            return
        for kind, read in self._readers.items():
            for number, (holder, place) in enumerate(self._places[kind].items()):
                values = plain_values(read(holder))
                if self._reported.get((kind, number)) != values:
                    self._reported[kind, number] = values
                    events.add(Event(kind, place, str(number), type(holder).__name__, values))

    def note_step(self, optimizer: Optimizer) -> None:
        if not self._have_stepped.get(optimizer):
            self._have_stepped[optimizer] = True

    def restore(
        self, noun: str, original: Function, holder: object, /, *given: object, **keywords: object
    ) -> object:
        """Wraps `load_state_dict`."""
        self._were_restored[holder] = True
        events.add(Event(Kind.RESTORE, here(), noun))
        return original(holder, *given, **keywords)

    def note_unrestored_optimizers(self) -> None:
        """A program may restore a wrapper, and not the optimizer inside it."""
        made = list(self._places[Kind.OPTIMIZER].items())
        if any(self._were_restored.get(optimizer) for optimizer, _ in made):
            for optimizer, place in made:
                if not self._were_restored.get(optimizer):
                    events.add(Event(Kind.NOT_RESTORED, place, "", type(optimizer).__name__))

    def save(
        self, original: Function, holder: object, /, *given: object, **keywords: object
    ) -> object:
        """Wraps `state_dict`, and notes an object that only looks like the one in training."""
        is_part = bool(keywords.get("prefix"))
        if not is_part and (noun := self._copy_of_what(holder)) and not is_housekeeping(()):
            events.add(Event(Kind.SAVED_COPY, here(), noun, type(holder).__name__))
        return original(holder, *given, **keywords)

    def _copy_of_what(self, holder: object) -> str:
        if not (live := [optimizer for optimizer, _ in self._have_stepped.items()]):
            return ""
        if isinstance(holder, nn.Module):
            trained = {id(each) for optimizer in live for each in parameters_of(optimizer)}
            own = {id(each) for each in holder.parameters()}
            return "model" if own and not own & trained else ""
        optimizer = holder if isinstance(holder, Optimizer) else getattr(holder, "optimizer", None)
        if not isinstance(optimizer, Optimizer) or self._have_stepped.get(optimizer):
            return ""
        twins = (each for each in live if type(each) is type(optimizer))
        if not any(_shapes_of(each) == _shapes_of(optimizer) for each in twins):
            return ""
        return "optimizer" if holder is optimizer else "scheduler"

    def _scaler_state(self, scaler: object) -> dict[str, object]:
        with self._native.unrecorded():
            return scaler_state(scaler)
