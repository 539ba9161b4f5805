"""Describes a value by its contents, in a text that is the same in every process."""

from __future__ import annotations

import ctypes
import sys
import zlib
from collections import deque
from enum import Enum
from itertools import islice
from os import PathLike, fspath
from types import FunctionType
from typing import Any

_MOST_ITEMS = 64
_MOST_BYTES = 1 << 16


def _checksum_of_array(value: Any) -> int | None:  # noqa: ANN401
    """Of the first bytes of a tensor or an array. It runs no op, and does not read a GPU."""
    internals = sys.modules.get("twinrun.probe.internals")
    if internals and isinstance(value, sys.modules["torch"].Tensor):
        address, size = internals.memory_of(value)
        return zlib.crc32(ctypes.string_at(address, min(size, _MOST_BYTES))) if address else 0
    if type(value) is getattr(sys.modules.get("numpy"), "ndarray", None):
        return 0 if value.dtype.hasobject else zlib.crc32(value.flat[: _MOST_BYTES // 8].tobytes())
    return None


def signature_of(value: Any, depth: int = 3) -> str:  # noqa: ANN401
    """It calls no `__repr__` of the program's, which may hold an address or run ops."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str, bytes):
        return repr(value)
    if issubclass(kind, (str, PathLike, Enum)):
        return repr(value.name if issubclass(kind, Enum) else fspath(value))
    if (checksum := _checksum_of_array(value)) is not None:
        return f"{kind.__name__} {checksum:08x}"
    if issubclass(kind, getattr(sys.modules.get("numpy"), "generic", ())):
        return repr(value.item())
    return kind.__name__ + (_signature_of_parts(value, depth - 1) if depth > 0 else "")


def _signature_of_parts(value: Any, depth: int) -> str:  # noqa: ANN401
    kind = type(value)
    if issubclass(kind, (set, frozenset)):
        few = value if len(value) <= _MOST_ITEMS else ()
        return f"{len(value)}{sorted(signature_of(each, depth) for each in few)}"
    if issubclass(kind, (list, tuple, deque)):
        return f"{len(value)}{[signature_of(each, depth) for each in islice(value, _MOST_ITEMS)]}"
    parts = value if issubclass(kind, dict) else attributes_of(value)
    first = islice(list(dict.items(parts)), _MOST_ITEMS)
    named = sorted((signature_of(name, 0), signature_of(each, depth)) for name, each in first)
    return (
        f"{value.__qualname__ if issubclass(kind, (type, FunctionType)) else ''}{len(parts)}{named}"
    )


def attributes_of(value: object) -> dict[str, object]:
    """Like `vars`, but it runs none of the program's code, and is empty where that fails."""
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return {}
    return attributes if type(attributes) is dict else {}
