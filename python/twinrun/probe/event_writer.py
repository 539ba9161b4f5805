"""Sends events to the C++ probe, with the source text of the user's lines that they refer to."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from types import CodeType

import torch

from twinrun.interpreter.places import Line, Owner, owner_of
from twinrun.probe.events import Event
from twinrun.probe.native import NO_NAME, Native, addresses, words


def _bits_of(number: float) -> int:
    return int.from_bytes(struct.pack("<d", number), "little")


class EventWriter:
    def __init__(self, native: Native) -> None:
        self._native = native
        self._names: dict[Line, int] = {}
        self._stored: set[Line] = set()

    def name_line(self, code: CodeType, number: int) -> int:
        """The probe calls this at a line's first op. Returns 4 * the name's number + its Owner."""
        owner = owner_of(code.co_filename)
        return (
            0 if owner is Owner.HIDDEN else self._name(Line(code.co_filename, number)) * 4 + owner
        )

    def write(
        self, event: Event, read: Iterable[torch.Tensor] = (), written: Iterable[torch.Tensor] = ()
    ) -> None:
        """The hashes of `read` and `written` become the event's `given` and `result`."""
        name = self._native.name
        numbers = [event.kind, name(str(event.subject)), name(event.call)]
        numbers += (self._name(line) if line else NO_NAME for line in event.place)
        numbers += (event.generator, event.given, event.result, len(event.values))
        for title, value in event.values:
            numbers.append(name(title))
            numbers += (name(value), 0) if isinstance(value, str) else (NO_NAME, _bits_of(value))
        numbers += (number % 2**64 for sample in event.samples for number in sample)
        self._native.add_event(*words(numbers), *addresses(read), *addresses(written))

    def _name(self, line: Line) -> int:
        if line not in self._names:
            self._names[line] = self._native.name(str(line))
            if owner_of(line.file) is Owner.USER:
                self._store_text_around(line)
        return self._names[line]

    def _store_text_around(self, middle: Line) -> None:
        for line in middle.with_neighbours():
            if line not in self._stored:
                self._stored.add(line)
                self._native.add_source_line(*map(self._native.name, (str(line), line.text())))
