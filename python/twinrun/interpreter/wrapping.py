"""Replaces functions of Python, NumPy and PyTorch with twinrun's wrappers."""

from __future__ import annotations

import atexit
import ctypes
import gc
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, update_wrapper, wraps
from types import ModuleType
from typing import Any, Generic, TypeVar

Function = Callable[..., Any]
Undo = Callable[[], None]
Value = TypeVar("Value")

_WORDS_OF_A_TYPE = 32  # Its flags are among these.
_IS_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE


class _Hooks:
    """Hides our hooks from torch.compile, which would compile them when they run between graphs."""

    def __init__(self) -> None:
        self._waiting: list[Function] = []
        # These put back the built-in functions that the compiler must recognise.
        self.before_compiling: list[Callable[[], None]] = []
        self._hide: Callable[[Function], None] = self._waiting.append

    def add(self, *functions: Function) -> None:
        for function in functions:
            self._hide(function)

    def hide_with(self, hide: Callable[[Function], None]) -> None:
        """Call this once the compiler has been imported."""
        self._hide = hide
        self.add(*self._waiting)


hooks = _Hooks()


def _take_the_name(wrapper: Function, owner: object, name: str) -> None:
    """Pickle stores a function as its module and name, and checks that those lead back to it.

    So the wrapper of `torch.save` must be named that, and not `torch.serialization.save`, which
    still leads to the original.
    """
    if isinstance(owner, type):
        wrapper.__module__, wrapper.__qualname__ = owner.__module__, f"{owner.__qualname__}.{name}"
    elif isinstance(owner, ModuleType):
        wrapper.__module__, wrapper.__qualname__ = owner.__name__, name


def wrap(owner: object, name: str, around: Function) -> None:
    """For PyTorch's functions. `around` gets the original, and then the call's arguments.

    torch.compile traces the wrapper too. In a trace it does nothing, so it adds no graph break.
    """
    import inspect  # Imported late, so that Python processes without PyTorch start faster.

    original = getattr(owner, name)
    is_compiling = sys.modules["torch"].compiler.is_compiling

    @wraps(original)
    def wrapper(*arguments: object, **keywords: object) -> object:
        if is_compiling():
            return original(*arguments, **keywords)
        return around(original, *arguments, **keywords)

    _take_the_name(wrapper, owner, name)
    with suppress(ValueError):  # A function in C may have no signature.
        # `inspect.getfullargspec` does not look behind a wrapper.
        wrapper.__signature__ = inspect.signature(original)  # type: ignore[attr-defined]
    is_static = isinstance(inspect.getattr_static(owner, name), staticmethod)
    setattr(owner, name, staticmethod(wrapper) if is_static else wrapper)
    hooks.add(wrapper)


def wrap_method(
    kind: type,
    name: str,
    make_wrapper: Callable[[Function], Function],
    *,
    is_of_class: bool = False,
) -> Undo:
    """Also works for a class that is written in C, and so refuses `setattr`."""
    entry = next(vars(base)[name] for base in kind.__mro__ if name in vars(base))
    original = entry if is_of_class else getattr(kind, name)
    wrapper = wraps(original)(make_wrapper(original))
    _take_the_name(wrapper, kind, name)
    _set_entry(kind, name, classmethod(wrapper) if is_of_class else wrapper)
    hooks.add(wrapper)
    return _undo_at_exit(partial(_set_entry, kind, name, entry))


def _set_entry(kind: type, name: str, value: object) -> None:
    gc.get_referents(vars(kind))[0][name] = value
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))


def _undo_at_exit(undo: Undo) -> Undo:
    """A destructor may call a hook after Python has torn down the modules that the hook needs."""
    return atexit.register(undo)


def wrap_operator(kind: type, name: str, make_wrapper: Callable[[Function], Function]) -> None:
    """For a method such as `__iter__` of a class in C, which Python looks up again on `setattr`."""
    wrap_method(kind, name, make_wrapper)
    words = (ctypes.c_ulong * _WORDS_OF_A_TYPE).from_address(id(kind))
    flags = list(words).index(kind.__flags__)
    words[flags] &= ~_IS_IMMUTABLE
    setattr(kind, name, vars(kind)[name])
    words[flags] |= _IS_IMMUTABLE


class _Builtin(partial[object]):
    """Like a built-in function, this does not turn into a method when a class stores it."""

    __name__: str

    def __get__(self, *_owner: object) -> _Builtin:
        return self

    def __reduce__(self) -> str:
        """Pickle then stores it by its name, as it does the original."""
        return self.__name__


def replace_builtin(module: ModuleType, name: str, function: Function) -> Undo:
    original = getattr(module, name)
    replacement = update_wrapper(_Builtin(function), original)
    replacement.__module__ = module.__name__
    setattr(module, name, replacement)
    hooks.add(function)
    # The program may hold the replacement, so at exit that itself has to call the original.
    as_original: tuple[object, ...] = (original, (), {}, vars(replacement))
    _undo_at_exit(partial(replacement.__setstate__, as_original))  # type: ignore[attr-defined]
    return partial(setattr, module, name, original)


class ByIdentity(Generic[Value]):
    """A weak dictionary keyed by identity, since the program's objects need not be hashable."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[weakref.ref[Any], Value]] = {}

    def __setitem__(self, owner: object, value: Value) -> None:
        key, entries = id(owner), self._entries
        entries[key] = weakref.ref(owner, lambda _: entries.pop(key, None)), value

    def get(self, owner: object) -> Value | None:
        entry = self._entries.get(id(owner))
        return entry[1] if entry else None

    def items(self) -> Iterator[tuple[Any, Value]]:
        for reference, value in list(self._entries.values()):
            if (owner := reference()) is not None:
                yield owner, value
