"""Follows what depends on hashes and addresses: the order of sets, `hash`, `id` and process ids.

These hooks change Python's own types, and a program may use an id to find the real thing. So only
trials have them, and twinrun pins these inputs only once all others have been ruled out.
"""

from __future__ import annotations

import builtins
import os
import sys
from collections.abc import Iterator
from functools import partial
from types import FrameType
from typing import Any

from twinrun.inputs.sources import caller_of_hook, source_at
from twinrun.inputs.tape import tape
from twinrun.interpreter.imports import after_import
from twinrun.interpreter.places import Owner, owner_of
from twinrun.interpreter.signatures import signature_of
from twinrun.interpreter.wrapping import (
    Function,
    hooks,
    replace_builtin,
    wrap_method,
    wrap_operator,
)
from twinrun.probe.events import digest

_iterate_set, _iterate_frozenset = set.__iter__, frozenset.__iter__


def _items_of(values: Any) -> list[Any]:  # noqa: ANN401
    return list((_iterate_set if isinstance(values, set) else _iterate_frozenset)(values))


def _in_pinned_order(values: Any, caller: FrameType | None) -> list[Any] | None:  # noqa: ANN401
    """None if the set is to be left as it is."""
    if caller is None or len(values) < 2:
        return None
    items = _items_of(values)
    if all(type(item) in (int, float, bool) for item in items):
        return None  # Numbers hash alike in every process.
    call = "set" if type(items[0]) in (str, bytes, tuple) else "set of objects"
    if not (source := source_at(caller, "set_order", call, 1 + len(items) // 100)):
        return None
    names = [signature_of(item) for item in items]
    ranked = sorted(range(len(items)), key=names.__getitem__)
    own = sorted(range(len(items)), key=ranked.__getitem__)
    taken = tape.take(
        source, own, given=digest(str(sorted(names))), steady=lambda _: list(range(len(items)))
    )
    return None if taken == own else [items[ranked[rank]] for rank in taken]


def _watch_iteration(original: Function) -> Function:
    def iterate(values: object) -> Iterator[object]:
        pinned = _in_pinned_order(values, caller_of_hook())
        return original(values) if pinned is None else iter(pinned)

    return iterate


def _watch_pop(original: Function) -> Function:
    def pop(values: set[object]) -> object:
        source = source_at(caller_of_hook(), "set_order", "set.pop", 1 + len(values) // 10)
        item = original(values)
        if not source or type(item) in (int, float, bool):
            return item
        by_name = {signature_of(each): each for each in (*_items_of(values), item)}
        given = digest(str(sorted(by_name)))
        taken = tape.take(source, signature_of(item), given=given, steady=lambda _: min(by_name))
        values.add(item)
        values.remove(by_name[taken])
        return by_name[taken]

    return pop


def _follow_fromkeys() -> None:
    """It reads a set's table directly, without asking for an iterator."""
    original = vars(dict)["fromkeys"]

    def fromkeys(kind: type, keys: object, value: object = None, /) -> object:
        if type(keys) in (set, frozenset):
            keys = _in_pinned_order(keys, caller_of_hook()) or keys
        return original(kind, keys, value)

    wrap_method(dict, "fromkeys", lambda _: fromkeys, is_of_class=True)


def _replace_until_compiling(name: str, function: Function) -> None:
    """torch.compile knows built-in functions by their ids, which it lists as it is imported."""
    restore = replace_builtin(builtins, name, function)
    replace = partial(setattr, builtins, name, getattr(builtins, name))
    after_import("torch._dynamo", replace, before=restore)
    hooks.before_compiling.append(restore)


def _follow_hash() -> None:
    original = builtins.hash

    def hash_of(value: object, /) -> int:
        number = original(value)
        if type(value) not in (str, bytes, tuple, frozenset):
            return number
        caller = caller_of_hook()
        # A dictionary would lose its entries if an object's hash changed while it is in there.
        if caller is None or caller.f_code.co_name == "__hash__":
            return number
        if not (source := source_at(caller, "string_hash", "hash")):
            return number
        given = digest(signature_of(value))
        return tape.take(source, number, given=given, shown=str, steady=lambda _: given)

    _replace_until_compiling("hash", hash_of)


def _follow_id() -> None:
    original = builtins.id
    ids: dict[int, int] = {}

    def id_of(value: object, /) -> int:
        address = original(value)
        caller = sys._getframe().f_back
        if caller is None or owner_of(caller.f_code.co_filename) is not Owner.USER:
            return address
        # An object keeps its id on every line, and so the line that asks first decides it.
        if address not in ids and (source := source_at(caller, "object_address", "id")):
            ids[address] = tape.take(source, address, shown=hex, steady=lambda _: 16 * len(ids))
        return ids.get(address, address)

    _replace_until_compiling("id", id_of)


def _follow_process_id() -> None:
    original, kill = os.getpid, os.kill
    given_out: set[int] = set()

    def getpid() -> int:
        number, caller = original(), caller_of_hook()
        if caller is None or owner_of(caller.f_code.co_filename) is not Owner.USER:
            return number
        if source := source_at(caller, "process_id", "os.getpid"):
            # No process has the steady number, which is above Linux's limit.
            number = tape.take(source, number, shown=str, steady=lambda _: 2**22 + 1)
            given_out.add(number)
        return number

    def kill_no_stranger(number: int, signal: int, /) -> None:
        kill(original() if number in given_out else number, signal)

    replace_builtin(os, "getpid", getpid)
    replace_builtin(os, "kill", kill_no_stranger)


def follow_identities() -> None:
    for kind in (set, frozenset):
        wrap_operator(kind, "__iter__", _watch_iteration)
    wrap_method(set, "pop", _watch_pop)
    _follow_fromkeys()
    _follow_hash()
    _follow_id()
    _follow_process_id()
