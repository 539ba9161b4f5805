"""Names modules and their tensors.

The first model with parameters keeps PyTorch's names, as in `layer1.0.conv1`. Any other gets its
class's name in front. Nothing here keeps a module alive.
"""

from __future__ import annotations

import inspect
import sys
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field

import torch
from torch import nn

from twinrun.internals import children_of, own_tensors, wrapped_by
from twinrun.native import Native, Role

Named = tuple[str, Role, torch.Tensor]
_ROLES = (Role.PARAMETER, Role.BUFFER)


@dataclass(eq=False)
class Model:
    prefix: str
    has_parameters: bool
    members: list[tuple[str, weakref.ref[nn.Module]]] = field(default_factory=list)

    def tensors(self) -> Iterator[Named]:
        for prefix, reference in self.members:
            if (module := reference()) is not None:
                for role, tensors in zip(_ROLES, own_tensors(module), strict=True):
                    for key, tensor in tensors.items():
                        if tensor is not None:
                            yield prefix + key, role, tensor


@dataclass
class Member:
    name: int
    model: Model
    is_wrapper: bool  # Its output is that of the model in it, which may also run without it.
    alive: weakref.ref[nn.Module]


def _outermost_owner(module: nn.Module) -> nn.Module:
    """Searches the call stack, since a LightningModule runs its parts outside its forward."""
    root = module
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_varnames[:1] == ("self",):
            owner = frame.f_locals.get("self")
            if (
                isinstance(owner, nn.Module)
                and children_of(owner)
                and any(part is root for part in owner.modules())
            ):
                root = owner
        frame = frame.f_back
    return root


class Models:
    def __init__(self, native: Native) -> None:
        self._native = native
        self._members: dict[int, Member] = {}
        self._prefixes: weakref.WeakValueDictionary[str, Model] = weakref.WeakValueDictionary()

    def member(self, module: nn.Module) -> Member:
        if id(module) not in self._members:
            self._add(_outermost_owner(module))
        return self._members[id(module)]

    def with_parameters(self) -> list[Model]:
        return list(self._prefixes.values())

    def _add(self, root: nn.Module) -> None:
        core = root
        while (inner := wrapped_by(core)) is not None:
            core = inner
        known = self._members.get(id(core))
        model = known.model if known else self._new_model(core)
        self._add_members(root, model.prefix, model, model.prefix[:-1] or type(core).__name__)

    def _new_model(self, root: nn.Module) -> Model:
        prefix = f"{type(root).__name__}."
        if next(root.parameters(), None) is None:
            return Model(prefix, has_parameters=False)
        numbered = (f"{prefix[:-1]}_{number}." for number in range(2, sys.maxsize))
        free = next((name for name in ("", prefix) if name not in self._prefixes), None)
        model = Model(
            next(name for name in numbered if name not in self._prefixes) if free is None else free,
            True,
        )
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
                    self._native.name(name), model, inner is not None, alive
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
