"""Reads the state that no checkpoint holds by itself: plain attributes, and the user's variables.

They are read as a step's first forward begins, in a run's first step and after each checkpoint.
So a resumed run and the run that saved its checkpoint are read at the same point.
"""

from __future__ import annotations

import inspect
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from types import FrameType
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer
from torch.utils.data import DataLoader, Sampler

from twinrun.interpreter.places import STARTED, Owner, Place, frames, owner_of
from twinrun.interpreter.signatures import attributes_of, signature_of
from twinrun.probe.events import Event, Kind, digest, events, plain_values

_MOST_OBJECTS = 4096
_MOST_VALUES = 1024
_MOST_ITEMS = 8
_LONGEST_WORD = 24
_DEEPEST_WRAPPER = 3
_SECONDS_OF_A_MONTH = 30 * 24 * 3600
_REFERENCES_TO_A_COPY = 3  # The frame's, a variable's, and that of the call which counts them.
_NUMBERS = (bool, int, float)
_CONTAINERS = (list, tuple, dict, set, frozenset, deque)
_OF_EVERY_MODULE = frozenset(nn.Module.__annotations__)

_Groups = dict[str, dict[str, float | str]]


def _owner_of_class(kind: type) -> Owner:
    if kind.__module__ in {"__main__", "__mp_main__"}:
        return Owner.USER
    return owner_of(str(attributes_of(sys.modules.get(kind.__module__)).get("__file__") or ""))


def _shown(value: object, *, shows_words: bool) -> float | str | None:
    """None unless it is a plain value. Texts and data are shown as hashes."""
    kind = type(value)
    if issubclass(kind, getattr(sys.modules.get("numpy"), "generic", ())):
        value = value.item()  # type: ignore[attr-defined]
        kind = type(value)
    if type(value) is float and abs(value - STARTED) < _SECONDS_OF_A_MONTH:
        return None  # A time of day differs in any two runs.
    if value is None or kind in _NUMBERS:
        return plain_values({"": value})[0][1]
    if type(value) is str:
        is_word = shows_words and len(value) <= _LONGEST_WORD and value.isalpha()
        return value if is_word else f"text {digest(value):08x}"
    if kind in _CONTAINERS:
        return _shown_container(value)
    is_array = issubclass(kind, torch.Tensor) or kind.__name__ == "ndarray"
    return signature_of(value) if is_array else None


def _shown_container(value: Any) -> str | None:  # noqa: ANN401
    kind = type(value)
    if any(map(attributes_of, islice(value.values() if kind is dict else value, _MOST_ITEMS))):
        return None  # Its objects are read by themselves.
    is_short = kind in (list, tuple) and len(value) <= _MOST_ITEMS
    if is_short and all(type(each) in _NUMBERS for each in value):
        return str(value)
    return f"{kind.__name__} of {len(value)}, {digest(signature_of(value, 2)):08x}"


def _variables_of(frame: FrameType) -> dict[str, object]:
    own = frame.f_locals
    variables = frame.f_globals | dict(own)
    # Before Python 3.13 that is a copy, which stays on the frame and would keep a deleted tensor
    # alive. It is emptied unless the program or a debugger uses it too.
    is_copy = type(own) is dict and frame.f_code.co_flags & inspect.CO_OPTIMIZED
    if is_copy and sys.getrefcount(own) == _REFERENCES_TO_A_COPY and not sys.gettrace():
        own.clear()
    return variables


def _users_variables() -> dict[str, object]:
    found: dict[str, object] = {}
    for frame in frames():
        if owner_of(frame.f_code.co_filename) is Owner.USER:
            found = _variables_of(frame) | found
    names = sorted(name for name in found if type(name) is str and name[:1] != "_")
    return {name: found[name] for name in names}


def _is_a_name(key: object) -> bool:
    return type(key) is str and key.isidentifier()


def _parts_of(holder: object) -> dict[str, object]:
    """Its attributes, if it is an object that may hold state of a training."""
    kind = type(holder)
    if kind in (list, tuple, dict):
        items = holder.items() if isinstance(holder, dict) else enumerate(holder)  # type: ignore[arg-type]
        first = islice(items, _MOST_ITEMS)
        # Other keys may be the user's data, such as addresses.
        return {str(key): each for key, each in first if type(key) is int or _is_a_name(key)}
    attributes = {name: each for name, each in attributes_of(holder).items() if _is_a_name(name)}
    owner = _owner_of_class(kind)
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
        # A library's other objects are mostly settings and caches, apart from their numbers.
        has_only_numbers = group == "objects" and _owner_of_class(type(holder)) is not Owner.USER
        for name, part in parts.items():
            is_wanted = not has_only_numbers or type(part) in _NUMBERS
            if type(holder) not in _CONTAINERS and is_wanted:
                yield group, f"{path}.{name}", part
            if issubclass(type(part), nn.Module) or depth < _DEEPEST_WRAPPER:
                waiting.append((f"{path}.{name}", part, depth + (not is_module)))


def _read_all() -> _Groups:
    """No value of the program's, however odd, may raise an error in its forward."""
    groups: _Groups = {"modules": {}, "objects": {}, "variables": {}}
    with suppress(Exception):
        variables = _users_variables()
        numbers = [("variables", *each) for each in variables.items() if type(each[1]) in _NUMBERS]
        for group, name, value in chain(numbers, _attributes_from(variables)):
            with suppress(Exception):
                if len(groups[group]) < _MOST_VALUES:
                    shown = _shown(value, shows_words=group == "modules")
                    groups[group] |= {} if shown is None else {name: shown}
    return groups


class Attributes:
    def __init__(self) -> None:
        self._at_the_start: _Groups | None = None

    def note(self, *, has_used_a_file: bool) -> None:
        """A run that has neither saved nor loaded a file takes part in no resume."""
        groups = _read_all()
        first, self._at_the_start = self._at_the_start, self._at_the_start or groups
        for group, values in groups.items() if has_used_a_file else ():
            # A program's options differ too when it resumes. State is what training has changed.
            unchanged = first[group] if first and group != "modules" else {}
            changed = [(name, each) for name, each in values.items() if unchanged.get(name) != each]
            events.add(Event(Kind.ATTRIBUTES, Place(), group, values=changed))
