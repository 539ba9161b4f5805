"""Follows the listing of folders, whose order depends on the file system."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial, update_wrapper
from typing import Any

from twinrun.interpreter.places import Place, here, hidden_frames, is_housekeeping
from twinrun.interpreter.wrapping import hooks
from twinrun.probe.events import Event, Kind, digest, events
from twinrun.probe.variation import is_tried_at

_HELPERS = ("os", "glob", "pathlib")
_NAMES_SHOWN = 3


class _SortedEntries:
    """Replaces the result of `os.scandir` while `twinrun fix` tries sorting that listing."""

    def __init__(self, entries: list[os.DirEntry[str]]) -> None:
        self._entries = iter(sorted(entries, key=lambda entry: entry.name))

    def __iter__(self) -> Iterator[os.DirEntry[str]]:
        return self

    def __next__(self) -> os.DirEntry[str]:
        return next(self._entries)

    def __enter__(self) -> _SortedEntries:
        return self

    def __exit__(self, *_exception: object) -> None:
        pass

    def close(self) -> None:
        pass


def _is_sorted_afterwards(place: Place) -> bool:
    """Looks for a sort in the source text, since a sorted listing's order cannot be a cause."""
    lines = (near for line in place if line for near in line.with_neighbours() if near >= line)
    return any("sorted(" in line.text() or ".sort(" in line.text() for line in lines)


class _Listings:
    def __init__(self) -> None:
        self._listdir, self._scandir = os.listdir, os.scandir
        # For each source line, two hashes of all names that it has listed: sorted, and as used.
        self._hashes: dict[Place, tuple[int, int]] = {}

    def listdir(self, path: Any = None) -> list[str]:  # noqa: ANN401
        names = self._listdir(path)
        if place := self._place():
            if is_tried_at("sort", place):
                names.sort()
            self._note(place, "listdir", names)
        return names

    def scandir(self, path: Any = None) -> object:  # noqa: ANN401
        entries = self._scandir(path)
        # A folder given as a descriptor is skipped: listing it again would move its position.
        if isinstance(path, int) or not (place := self._place()):
            return entries
        if is_tried_at("sort", place):
            return _SortedEntries(list(entries))
        if events.has_room_for(Kind.LISTING, place):
            try:
                self._note(place, "scandir", self._listdir(path))
            except OSError:
                return entries  # The folder was just removed; leave that error to the program.
        return entries

    @staticmethod
    def _place() -> Place | None:
        return None if is_housekeeping(_HELPERS) else here()

    def _note(self, place: Place, function: str, names: list[str]) -> None:
        if not events.has_room_for(Kind.LISTING, place):
            return
        in_order = sorted(map(os.fsdecode, names))
        as_used = in_order if _is_sorted_afterwards(place) else list(map(os.fsdecode, names))
        given, result = self._hashes.get(place, (0, 0))
        self._hashes[place] = digest(f"{given}{in_order}"), digest(f"{result}{as_used}")
        helpers = [frame.f_code.co_name for frame in hidden_frames()]
        call = helpers[-1].lstrip("_") if helpers else function
        values = [("entries", len(names)), ("first entries", ", ".join(as_used[:_NAMES_SHOWN]))]
        events.add(Event(Kind.LISTING, place, place, call, values, 0, *self._hashes[place]))  # type: ignore[arg-type]


class _FunctionOfOs(partial[object]):
    """Like a built-in function, this does not turn into a method when a class stores it."""

    __name__: str

    def __reduce__(self) -> str:
        """Pickle then stores it by its name, as it does the original."""
        return self.__name__


def follow_listings() -> None:
    listings = _Listings()
    for name in ("listdir", "scandir"):
        original = getattr(os, name)
        wrapper = update_wrapper(_FunctionOfOs(getattr(listings, name)), original)
        wrapper.__module__ = os.__name__
        setattr(os, name, wrapper)
        hooks.add(getattr(_Listings, name))
        if original in os.supports_fd:
            os.supports_fd.add(wrapper)
