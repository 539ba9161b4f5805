"""Reads the state that no checkpoint holds by itself: plain attributes, and the user's variables.

They are read as a step's first forward begins, in a run's first step and after each save or load.
So a resumed run and the run that saved its checkpoint are read at the same point.
"""

from __future__ import annotations

import sys
import time
from collections import deque
from collections.abc import Iterator
from itertools import islice

import torch
from torch import nn
from torch.optim import Optimizer
from torch.utils.data import DataLoader, Sampler

from twinrun.interpreter.places import Owner, Place, frames, owner_of
from twinrun.interpreter.signatures import attributes_of, signature_of
from twinrun.probe.events import Event, Kind, digest, events, plain_values

_MOST_OBJECTS = 4096
_MOST_VALUES = 1024
_MOST_ITEMS = 8
_LONGEST_WORD = 24
_DEEPEST_WRAPPER = 3
_SECONDS_OF_A_MONTH = 30 * 24 * 3600
_CONTAINERS = (list, tuple, dict, set, frozenset, deque)
_OF_EVERY_MODULE = frozenset(nn.Module.__annotations__)


def _owner_of_class(kind: type) -> Owner:
    if kind.__module__ in {"__main__", "__mp_main__"}:
        return Owner.USER
    return owner_of(str(attributes_of(sys.modules.get(kind.__module__)).get("__file__") or ""))


def _shown(value: object) -> float | str | None:
    """None unless it is a plain value. Texts and data are shown as hashes, but for single words."""
    kind = type(value)
    if issubclass(kind, getattr(sys.modules.get("numpy"), "generic", ())):
        return _shown(value.item())  # type: ignore[attr-defined]
    if type(value) is float and abs(value - time.time()) < _SECONDS_OF_A_MONTH:
        return None  # A time of day differs in any two runs.
    if value is None or kind in (bool, int, float):
        return plain_values({"": value})[0][1]
    if type(value) is str:
        is_word = len(value) <= _LONGEST_WORD and value.isalpha()
        return value if is_word else f"text {digest(value):08x}"
    if isinstance(value, _CONTAINERS) and kind in _CONTAINERS:
        items = value.values() if isinstance(value, dict) else value
        if any(attributes_of(each) for each in islice(items, _MOST_ITEMS)):
            return None  # Its objects are read by themselves.
        is_short = kind in (list, tuple) and len(value) <= _MOST_ITEMS
        if is_short and all(type(each) in (bool, int, float) for each in value):
            return str(value)
        return f"{kind.__name__} of {len(value)}, {digest(signature_of(value, 2)):08x}"
    is_array = issubclass(kind, torch.Tensor) or kind.__name__ == "ndarray"
    return signature_of(value) if is_array else None


def _users_variables() -> dict[str, object]:
    found: dict[str, object] = {}
    for frame in frames():
        if owner_of(frame.f_code.co_filename) is Owner.USER:
            found = frame.f_globals | dict(frame.f_locals) | found
    names = sorted(name for name in found if type(name) is str and name[:1] != "_")
    return {name: found[name] for name in names}


def _parts_of(holder: object) -> dict[str, object]:
    """Its attributes, if it is an object that may hold state of a training."""
    kind = type(holder)
    if kind in (list, tuple, dict):
        items = holder.items() if isinstance(holder, dict) else enumerate(holder)  # type: ignore[arg-type]
        first = islice(items, _MOST_ITEMS)
        return {str(key): each for key, each in first if type(key) in (int, str)}
    attributes, owner = attributes_of(holder), _owner_of_class(kind)
    if issubclass(kind, nn.Module):
        own = {name: each for name, each in attributes.items() if name not in _OF_EVERY_MODULE}
        if owner is Owner.HIDDEN:  # Of PyTorch's own layers, programs change only rates.
            own = {name: each for name, each in own.items() if type(each) is float}
        return own | attributes.get("_modules", {})  # type: ignore[operator]
    if issubclass(kind, Optimizer) or (
        owner is Owner.HIDDEN and not issubclass(kind, (Sampler, DataLoader))
    ):
        return {}
    return {
        name: each for name, each in attributes.items() if owner is Owner.USER or name[0] != "_"
    }


def _attributes_from(roots: dict[str, object]) -> Iterator[tuple[str, str, object]]:
    """Gives each attribute with the group of its holder, and its name from the nearest root."""
    waiting = deque((name, each, 0) for name, each in roots.items())
    seen: dict[int, object] = {}
    while waiting and len(seen) < _MOST_OBJECTS:
        path, holder, depth = waiting.popleft()
        if id(holder) in seen or not (parts := _parts_of(holder)):
            continue
        seen[id(holder)] = holder
        is_module = issubclass(type(holder), nn.Module)
        group = "modules" if is_module or issubclass(type(holder), Sampler) else "objects"
        for name, part in parts.items():
            if type(holder) not in _CONTAINERS:
                yield group, f"{path}.{name}", part
            if issubclass(type(part), nn.Module) or depth < _DEEPEST_WRAPPER:
                waiting.append((f"{path}.{name}", part, depth + (not is_module)))


def note_attributes() -> None:
    variables = _users_variables()
    groups: dict[str, list[tuple[str, float | str]]] = {
        group: [] for group in ("modules", "objects", "variables")
    }
    for group, name, value in _attributes_from(variables):
        if len(groups[group]) < _MOST_VALUES and (shown := _shown(value)) is not None:
            groups[group].append((name, shown))
    for name, value in variables.items():
        if type(value) in (bool, int, float) and (shown := _shown(value)) is not None:
            groups["variables"].append((name, shown))
    for group, values in groups.items():
        events.add(Event(Kind.ATTRIBUTES, Place(), group, values=values[:_MOST_VALUES]))
