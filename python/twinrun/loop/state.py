"""Lists the tensors that last from step to step: those of the models, and the optimizers' own."""

from __future__ import annotations

import gc
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import torch
from torch.nn import Parameter
from torch.optim import Optimizer

from twinrun.loop.models import Model, Models, Named
from twinrun.probe.internals import address_of, gradient_of, is_wrapper
from twinrun.probe.native import Native, Role
from twinrun.probe.tensors import plain_parts


def parameters_of(optimizer: Optimizer) -> Iterator[torch.Tensor]:
    for group in optimizer.param_groups:
        yield from group["params"]


def alive(optimizers: list[weakref.ref[Optimizer]]) -> list[Optimizer]:
    return [optimizer for reference in optimizers if (optimizer := reference()) is not None]


def _with_wrapped_gradients(tensors: Iterable[Named]) -> Iterator[Named]:
    """The C++ probe finds a plain parameter's gradient by itself, but cannot unwrap another's."""
    for name, role, tensor in tensors:
        if not is_wrapper(tensor):
            yield name, role, tensor
        elif (gradient := gradient_of(tensor)) is not None:
            yield name, Role.GRADIENT, gradient


@dataclass
class Found:
    """The models and tensors that one step has used so far."""

    # For each model, the ids that it added to `tensor_ids`.
    models: dict[Model, set[int]] = field(default_factory=dict)
    tensor_ids: set[int] = field(default_factory=set)

    def add(self, other: Found) -> None:
        self.models = self.models | other.models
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
        return alive(self._optimizers)

    def find_model(self, model: Model) -> list[int]:
        for earlier, ids in self.found.models.items():
            if ids and not any(earlier.tensors()):  # That model was freed; its ids may be reused.
                self.found.tensor_ids -= ids
                self._names = {key: name for key, name in self._names.items() if key not in ids}
                ids.clear()
        before = set(self.found.tensor_ids)
        triples = self._list(model.tensors(), self.found.tensor_ids)
        self.found.models[model] = self.found.tensor_ids - before
        return triples

    def find_rest(self, optimizer: Optimizer) -> list[int]:
        """Parameters that belong to no model which this step has called."""
        rest = [
            tensor for tensor in parameters_of(optimizer) if id(tensor) not in self.found.tensor_ids
        ]
        return self._list(self._name(rest), self.found.tensor_ids) if rest else []

    def parameters(self, optimizer: Optimizer | None) -> list[int]:
        """The optimizer's parameters or, given None, those of the models that this step called."""
        named: Iterable[Named]
        if optimizer is None:
            named = (each for model in self.found.models for each in model.tensors())
        else:
            named = self._name(list(parameters_of(optimizer)))
        return self._list(_with_wrapped_gradients(named), set(), with_optimizer_state=False)

    def current(self, *, with_optimizer_state: bool) -> list[int]:
        """The current values of all tensors that this step has used."""
        seen: set[int] = set()
        tensors = (each for model in self.found.models for each in model.tensors())
        triples = self._list(tensors, seen, with_optimizer_state=with_optimizer_state)
        for optimizer in self.optimizers() if self.found.tensor_ids - seen else ():
            rest = [
                tensor
                for tensor in parameters_of(optimizer)
                if id(tensor) in self.found.tensor_ids and id(tensor) not in seen
            ]
            triples += self._list(self._name(rest), seen, with_optimizer_state=with_optimizer_state)
        return triples

    def final(self) -> list[int]:
        """All state that is alive, whether or not its module was ever called."""
        gc.collect()  # Otherwise the list would depend on when Python last collected garbage.
        trained = [tensor for optimizer in self.optimizers() for tensor in parameters_of(optimizer)]
        seen: set[int] = set()
        return self._list(self._models.live_tensors(), seen) + self._list(self._name(trained), seen)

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
        states = (
            [optimizer.state for optimizer in self.optimizers() if optimizer.state]
            if with_optimizer_state
            else []
        )
        triples: list[int] = []
        number_of, names = self._native.name, self._names

        def add(name: str, role: Role, tensor: torch.Tensor) -> None:
            for suffix, part in plain_parts(tensor):
                triples.extend((number_of(name + suffix), role, address_of(part)))

        for name, role, tensor in tensors:
            if (identity := id(tensor)) in seen:  # Tied weights have one name.
                continue
            seen.add(identity)
            names.setdefault(identity, name)
            if type(tensor) is Parameter:  # A fast path, since this runs for every weight.
                triples += number_of(name), role, address_of(tensor)
            else:
                add(name, role, tensor)
            for state in states:
                for key, value in state.get(tensor, {}).items():
                    if isinstance(value, torch.Tensor):
                        add(f"{name}.{key}", Role.OPTIMIZER_STATE, value)
        return triples
