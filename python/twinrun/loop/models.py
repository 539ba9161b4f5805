"""Gives modules and their tensors the names that reports show.

The first model with parameters keeps PyTorch's names, as in `layer1.0.conv1`. Any other gets its
class's name in front. Nothing here keeps a module alive.
"""

from __future__ import annotations

import inspect
import sys
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import torch
from torch import nn

from twinrun.probe.internals import children_of, own_tensors, wrapped_by
from twinrun.probe.native import Native, Role

Named = tuple[str, Role, torch.Tensor]
_PARAMETER, _BUFFER = Role.PARAMETER, Role.BUFFER  # An enum's attributes are slow to look up.


def _named_tensors(modules: Iterable[tuple[str, nn.Module | None]]) -> list[Named]:
    """Each module comes with the start of its tensors' names. This runs in every step."""
    named = []
    for prefix, module in modules:
        if module is not None:
            parameters, buffers = own_tensors(module)
            for key, tensor in parameters.items():
                if tensor is not None:
                    named.append((prefix + key, _PARAMETER, tensor))
            for key, tensor in buffers.items():
                if tensor is not None:
                    named.append((prefix + key, _BUFFER, tensor))
    return named


def _parts_of(root: nn.Module) -> Iterator[nn.Module]:
    """Like `root.modules()`, which needs every module to be hashable."""
    waiting, seen = [root], {id(root)}
    while waiting:
        yield (module := waiting.pop())
        for part in children_of(module).values():
            if part is not None and id(part) not in seen:
                seen.add(id(part))
                waiting.append(part)


@dataclass(eq=False)
class Model:
    prefix: str
    has_parameters: bool
    members: list[tuple[str, weakref.ref[nn.Module]]] = field(default_factory=list)

    def tensors(self) -> list[Named]:
        return _named_tensors([(prefix, reference()) for prefix, reference in self.members])


@dataclass
class Member:
    name: int
    prefix: str  # What its tensors' names start with.
    model: Model
    is_wrapper: bool  # A wrapper such as DDP, whose output is that of the model inside it.
    alive: weakref.ref[nn.Module]
    title: str
    was_training: bool = True


def _outermost_owner(module: nn.Module) -> nn.Module:
    """Finds the model on the call stack, since Lightning calls layers outside any `forward`."""
    root = module
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_varnames[:1] == ("self",):
            owner = frame.f_locals.get("self")
            if (
                isinstance(owner, nn.Module)
                and children_of(owner)
                and any(part is root for part in _parts_of(owner))
            ):
                root = owner
        frame = frame.f_back
    return root


class Models:
    def __init__(self, native: Native) -> None:
        self._native = native
        self._members: dict[int, Member] = {}
        self._prefixes: weakref.WeakValueDictionary[str, Model] = weakref.WeakValueDictionary()
        # In the order in which they were made, so that both runs name them alike.
        self._live: weakref.WeakValueDictionary[int, nn.Module] = weakref.WeakValueDictionary()

    def add_to_live(self, module: nn.Module) -> None:
        self._live[id(module)] = module

    def live_tensors(self) -> list[Named]:
        modules = list(self._live.values())
        children = {id(part) for module in modules for part in children_of(module).values()}
        # Outermost modules come first, since their submodules are named after them.
        for module in sorted(modules, key=lambda each: id(each) in children):
            self.member(module)
        return _named_tensors((self.member(module).prefix, module) for module in modules)

    def member(self, module: nn.Module) -> Member:
        if id(module) not in self._members:
            self._add(_outermost_owner(module))
        return self._members[id(module)]

    def only_wraps_a_function(self, module: nn.Module) -> bool:
        """Whether it is in no model, and of a class that was made up inside a function.

        Transformers wraps some of its functions so. Their ops belong to the layer that calls them.
        """
        if "<locals>" not in type(module).__qualname__:
            return False
        member = self.member(module)
        return not member.model.has_parameters and member.prefix == member.model.prefix

    def with_parameters(self) -> list[Model]:
        return list(self._prefixes.values())

    def weight_types(self) -> list[str]:
        """Of the parameters of the models that have been called."""
        tensors = (each for model in self.with_parameters() for each in model.tensors())
        types = {tensor.dtype for _, role, tensor in tensors if role is _PARAMETER}
        return sorted(str(each).removeprefix("torch.") for each in types)

    def _add(self, root: nn.Module) -> None:
        core = root
        while (inner := wrapped_by(core)) is not None:
            core = inner
        known = self._members.get(id(core))
        model = known.model if known else self._new_model(core)
        self._add_members(root, model.prefix, model, model.prefix[:-1] or type(core).__name__)

    def _new_model(self, root: nn.Module) -> Model:
        prefix = f"{type(root).__name__}."
        tensors = _named_tensors(("", part) for part in _parts_of(root))
        if not any(role is Role.PARAMETER for _, role, _ in tensors):
            return Model(prefix, has_parameters=False)
        numbered = (f"{prefix[:-1]}_{number}." for number in range(2, sys.maxsize))
        names = chain(("", prefix), numbered)
        model = Model(next(name for name in names if name not in self._prefixes), True)
        self._prefixes[model.prefix] = model
        return model

    def _add_members(self, root: nn.Module, prefix: str, model: Model, name: str) -> None:
        waiting = [(root, prefix, name)]
        seen = set()
        while waiting:
            module, prefix, name = waiting.pop()
            key = id(module)
            if key in seen:
                continue
            seen.add(key)
            inner = wrapped_by(module)
            if key not in self._members:
                alive = weakref.ref(module, lambda _, key=key: self._members.pop(key, None))  # type: ignore[misc]
                self._members[key] = Member(
                    self._native.name(name), prefix, model, inner is not None, alive, name
                )
                if inner is None and any(own_tensors(module)):
                    model.members.append((prefix, alive))
            if inner is not None:
                waiting.append((inner, prefix, name))
            else:
                children = [
                    (part, f"{prefix}{own}.", prefix + own)
                    for own, part in children_of(module).items()
                    if part is not None
                ]
                waiting += reversed(children)
