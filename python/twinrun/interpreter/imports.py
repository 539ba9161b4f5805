"""Runs a function once the program has imported a module, without importing it sooner."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType


def _load_without_collecting(load: Callable[[ModuleType], None], module: ModuleType) -> None:
    """PyTorch creates many lasting objects as it loads. Searching them for garbage takes 0.3 s."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        load(module)
    finally:
        if was_on:
            gc.enable()


class _Watcher:
    def __init__(self, name: str, then: Callable[[], None], before: Callable[[], None]) -> None:
        self._name = name
        self._before = before
        self._then = then

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self._name:
            return None
        later = [
            each
            for each in sys.meta_path[sys.meta_path.index(self) + 1 :]
            if hasattr(each, "find_spec")
        ]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_tell(module: ModuleType) -> None:
                if module.__name__ == name and self._name:
                    self._before()
                _load_without_collecting(load, module)
                if module.__name__ == name and self._name:
                    # Stay in sys.meta_path, since another thread may be iterating over it.
                    self._name = ""
                    self._then()

            spec.loader.exec_module = load_and_tell  # type: ignore[method-assign]
        return spec


def after_import(
    name: str, then: Callable[[], None], before: Callable[[], None] = lambda: None
) -> None:
    """`before` runs as the import begins, unless that has happened already."""
    if name in sys.modules:
        then()
    else:
        sys.meta_path.insert(0, _Watcher(name, then, before))
