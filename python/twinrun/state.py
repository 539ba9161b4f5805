"""Lists the tensors that last from step to step: those of the models, and the optimizers' own."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import torch
from torch.optim import Optimizer

from twinrun.internals import address_of
from twinrun.models import Model, Models, Named
from twinrun.native import Native, Role


def parameters_of(optimizer: Optimizer) -> Iterator[torch.Tensor]:
    for group in optimizer.param_groups:
        yield from group["params"]


@dataclass
class Found:
    """What one step has come across so far."""

    models: list[Model] = field(default_factory=list)
    tensor_ids: set[int] = field(default_factory=set)

    def add(self, other: Found) -> None:
        self.models += [model for model in other.models if model not in self.models]
        self.tensor_ids |= other.tensor_ids


class State:
    """Each method returns triples of name, role and address, as the C++ probe takes them."""

    def __init__(self, native: Native, models: Models) -> None:
        self.has_had_optimizer = False
        self._native = native
        self._models = models
        self._optimizers: list[weakref.ref[Optimizer]] = []
        self.found = Found()
        self._names: dict[int, str] = {}

    def add_optimizer(self, optimizer: Optimizer) -> None:
        self.has_had_optimizer = True
        known = self.optimizers()
        if not any(other is optimizer for other in known):
            self._optimizers = [*map(weakref.ref, known), weakref.ref(optimizer)]

    def optimizers(self) -> list[Optimizer]:
        alive = (reference() for reference in self._optimizers)
        return [optimizer for optimizer in alive if optimizer is not None]

    def find_model(self, model: Model) -> list[int]:
        self.found.models.append(model)
        return self._list(model.tensors(), self.found.tensor_ids)

    def find_rest(self, optimizer: Optimizer) -> list[int]:
        """Parameters that belong to no model which this step has called."""
        rest = [
            tensor for tensor in parameters_of(optimizer) if id(tensor) not in self.found.tensor_ids
        ]
        return self._list(self._name(rest), self.found.tensor_ids) if rest else []

    def parameters(self, optimizer: Optimizer | None) -> list[int]:
        """An optimizer's, or else those of the models that this step has called."""
        named: Iterable[Named]
        if optimizer is None:
            named = (each for model in self.found.models for each in model.tensors())
        else:
            named = self._name(list(parameters_of(optimizer)))
        return self._list(named, set(), with_optimizer_state=False)

    def current(self) -> list[int]:
        """All that this step has found, as it is now."""
        seen: set[int] = set()
        triples = self._list(
            (each for model in self.found.models for each in model.tensors()), seen
        )
        for optimizer in self.optimizers():
            rest = [
                tensor
                for tensor in parameters_of(optimizer)
                if id(tensor) in self.found.tensor_ids and id(tensor) not in seen
            ]
            triples += self._list(self._name(rest), seen)
        return triples

    def end_step(self) -> None:
        self.found = Found()
        self._names.clear()

    def _name(self, parameters: list[torch.Tensor]) -> Iterator[Named]:
        if any(id(tensor) not in self._names for tensor in parameters):
            for model in self._models.with_parameters():
                for name, _, tensor in model.tensors():
                    self._names.setdefault(id(tensor), name)
            everything = (
                tensor for optimizer in self.optimizers() for tensor in parameters_of(optimizer)
            )
            for number, tensor in enumerate(everything):
                self._names.setdefault(id(tensor), f"parameter{number}")
        return ((self._names[id(tensor)], Role.PARAMETER, tensor) for tensor in parameters)

    def _list(
        self, tensors: Iterable[Named], seen: set[int], *, with_optimizer_state: bool = True
    ) -> list[int]:
        number = self._native.name
        states = (
            [optimizer.state for optimizer in self.optimizers() if optimizer.state]
            if with_optimizer_state
            else []
        )
        triples: list[int] = []
        for name, role, tensor in tensors:
            if id(tensor) in seen:  # Tied weights have one name.
                continue
            seen.add(id(tensor))
            self._names.setdefault(id(tensor), name)
            triples += (number(name), role, address_of(tensor))
            for state in states:
                for key, value in state.get(tensor, {}).items():
                    if isinstance(value, torch.Tensor):
                        triples += (
                            number(f"{name}.{key}"),
                            Role.OPTIMIZER_STATE,
                            address_of(value),
                        )
        return triples
