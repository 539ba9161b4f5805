"""Finds this process's rank, and opens its journal with the settings that only Python knows."""

from __future__ import annotations

import multiprocessing
import os
import platform
import sys
from functools import partial
from pathlib import Path
from types import ModuleType

import torch

from twinrun.interpreter.places import Owner, owner_of
from twinrun.probe.native import NO_RANK, Native

_TAKEN_RANK = "TWINRUN_TAKEN_RANK"


def _attribute(module: object, name: str) -> object:
    try:
        return getattr(module, name)
    except Exception:  # A stand-in for a missing library raises whatever it likes.
        return None


def _versions_of_libraries() -> dict[str, str]:
    """Those of the installed packages that the program has imported."""
    found = {}
    for name, module in sorted(sys.modules.copy().items()):
        if "." not in name and not name.startswith("_"):
            # A plain module's `__getattr__` may warn or import. A lazy module has its own class.
            read = vars(module).get if type(module) is ModuleType else partial(_attribute, module)
            version, file = read("__version__"), read("__file__")
            if (
                isinstance(version, str)
                and isinstance(file, str)
                and owner_of(file) is Owner.LIBRARY
            ):
                found[name] = version
    return found


class Process:
    def __init__(self, native: Native) -> None:
        self._native = native
        self.folder = Path.cwd()
        self.is_open = False
        self._rank, self._world_size = NO_RANK, 1
        # A rank's child processes inherit RANK, but must not count as ranks.
        rank, size = os.environ.get("RANK", ""), os.environ.get("WORLD_SIZE", "")
        if rank.isdigit() and size.isdigit() and os.environ.get(_TAKEN_RANK) != rank:
            os.environ[_TAKEN_RANK] = rank
            self._rank, self._world_size = int(rank), int(size)

    def look_for_rank(self) -> None:
        """Launchers such as torch.multiprocessing.spawn set no variables."""
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            self._rank = torch.distributed.get_rank()
            self._world_size = torch.distributed.get_world_size()

    @staticmethod
    def is_fork_server() -> bool:
        """A fork server only imports the program, so that workers can be forked from it."""
        return b"from multiprocessing.forkserver import" in Path("/proc/self/cmdline").read_bytes()

    def open_journal(self, weight_types: list[str]) -> None:
        self.look_for_rank()
        rank = self._rank if self._world_size > 1 else NO_RANK
        on_node = os.environ.get("LOCAL_WORLD_SIZE", "")
        settings = {"folder": str(self.folder), "python": platform.python_version()}
        if weight_types:
            settings["weights"] = ", ".join(weight_types)
        settings = settings | _versions_of_libraries() | settings
        if rank != NO_RANK:
            settings["ranks"] = str(self._world_size)
        lines = "\n".join(text.replace("\n", " ") for pair in settings.items() for text in pair)
        self._native.open(
            os.fsencode(lines),
            rank,
            self._world_size,
            int(on_node) if on_node.isdigit() else self._world_size,
            multiprocessing.parent_process() is not None,
        )
        self.is_open = True
