"""Follows the listing of folders, whose order depends on the file system."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from twinrun.inputs.sources import Source, caller_of_hook, source_at
from twinrun.inputs.tape import tape
from twinrun.interpreter.places import Place
from twinrun.interpreter.wrapping import replace_builtin
from twinrun.probe.events import Event, Kind, digest, events

_HELPERS = ("os", "glob", "pathlib")
_NAMES_SHOWN = 3


class _Entries:
    """Replaces the result of `os.scandir` in a trial that gives the listing another order."""

    def __init__(self, entries: list[os.DirEntry[str]]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[os.DirEntry[str]]:
        return self

    def __next__(self) -> os.DirEntry[str]:
        return next(self._entries)

    def __enter__(self) -> _Entries:
        return self

    def __exit__(self, *_exception: object) -> None:
        pass

    def close(self) -> None:
        pass


# For each source line, two hashes of all names that it has listed: sorted, and as they came.
_hashes: dict[Place, tuple[int, int]] = {}


def _take(source: Source, names: list[Any]) -> list[Any]:
    in_order = sorted(names)
    names = tape.take(source, names, given=digest(str(in_order)), steady=lambda _: in_order)
    place = source.place
    given, result = _hashes.get(place, (0, 0))
    _hashes[place] = given, result = digest(f"{given}{in_order}"), digest(f"{result}{names}")
    first = ", ".join(map(os.fsdecode, names[:_NAMES_SHOWN]))
    values: list[tuple[str, float | str]] = [("entries", len(names)), ("first entries", first)]
    events.add(Event(Kind.LISTING, place, place, source.call, values, 0, given, result))
    return names


def follow_listings() -> None:
    original_listdir, original_scandir = os.listdir, os.scandir

    def listdir(path: Any = None) -> list[str]:  # noqa: ANN401
        names = original_listdir(path)
        source = source_at(caller_of_hook(_HELPERS), "listing_order", "listdir")
        return _take(source, names) if source else names

    def scandir(path: Any = None) -> object:  # noqa: ANN401
        entries = original_scandir(path)
        source = source_at(caller_of_hook(_HELPERS), "listing_order", "scandir")
        # A folder given as a descriptor is skipped: listing it again would move its position.
        if isinstance(path, int) or not source:
            return entries
        try:
            names = original_listdir(path)
        except OSError:
            return entries  # The folder was just removed; leave that error to the program.
        if (taken := _take(source, names)) == names:
            return entries
        ranks = {name: rank for rank, name in enumerate(taken)}
        return _Entries(sorted(entries, key=lambda entry: ranks.get(entry.name, len(ranks))))

    replace_builtin(os, "listdir", listdir)
    replace_builtin(os, "scandir", scandir)
    os.supports_fd.update((os.listdir, os.scandir))
