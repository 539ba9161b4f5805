"""Records what a resumed run has to restore, such as learning rates and step counters."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import Any

from torch.optim import Optimizer

from twinrun.interpreter.places import Owner, Place, frames, here, owner_of
from twinrun.interpreter.wrapping import ByIdentity, Function
from twinrun.probe.events import Event, Kind, Values, events, plain_values
from twinrun.probe.internals import scaler_state
from twinrun.probe.native import Native

_MOST_GROUPS = 16
_MOST_COUNTERS = 256


def _optimizer_settings(optimizer: Optimizer) -> dict[str, object]:
    groups = optimizer.param_groups[:_MOST_GROUPS]
    return {
        ("learning rate" if name == "lr" else f"{name}") + (f" of group {at}" if at else ""): value
        for at, group in enumerate(groups)
        for name, value in group.items()
    }


def _public_attributes(holder: object) -> dict[str, object]:
    return {name: value for name, value in vars(holder).items() if name[0] != "_"}


def _counters() -> Values:
    """The numbers in the user's variables, and in the attributes of objects of their classes."""
    found: dict[str, object] = {}
    for frame in frames():
        if owner_of(frame.f_code.co_filename) is Owner.USER:
            variables = frame.f_globals | dict(frame.f_locals)
            for value in list(variables.values()):
                code = getattr(vars(type(value)).get("__init__"), "__code__", None)
                if code and owner_of(code.co_filename) is Owner.USER:
                    variables = getattr(value, "__dict__", {}) | variables
            found = variables | found
    numbers = ((str(name), value) for name, value in found.items() if type(value) in (int, float))
    return plain_values(dict(islice(numbers, _MOST_COUNTERS)))


class Progress:
    def __init__(self, native: Native) -> None:
        # Reading every variable in each step is too slow. They are read in the first step and in
        # steps that save a file, since a resumed run's first step is compared with one of those.
        self.wants_counters = True
        self._native = native
        self._places = {kind: ByIdentity[Place]() for kind in Kind}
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
        if self.wants_counters:
            self.wants_counters = False
            events.add(Event(Kind.COUNTERS, Place(), values=_counters()))

    def _scaler_state(self, scaler: object) -> dict[str, object]:
        with self._native.unrecorded():
            return scaler_state(scaler)
