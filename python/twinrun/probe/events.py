"""Events are what a program does outside any op, such as seeding a generator or loading a file.

They never count as a difference. The analysis follows a difference back to one of them.
"""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from twinrun.interpreter.places import Place
from twinrun.probe.settings import setting

# A limit for each step or batch, so that a loop over a data set cannot fill the journal.
_MOST_OF_ONE_SUBJECT = 32


class Kind(IntEnum):
    """core/trace/event.h has the same list, and says what each kind holds."""

    SEEDING = 0
    DRAW = 1
    LISTING = 2
    LOADER = 3
    BATCH = 4
    SAVE = 5
    LOAD = 6
    LOAD_WEIGHTS = 7
    MODE = 8
    AUTOCAST = 9
    RECOMPUTATION = 10
    DATA_PARALLEL = 11
    KERNEL = 12
    OPTIMIZER = 13
    SCHEDULER = 14
    SCALER = 15
    OPEN_AUTOCAST = 17
    INPUT = 19
    LAUNCH = 20
    ATTRIBUTES = 21
    RESTORE = 22
    SAVED_COPY = 23
    NOT_RESTORED = 24
    UNPORTABLE_OP = 25


Values = Sequence[tuple[str, float | str]]


class Event(NamedTuple):
    kind: Kind
    place: Place
    subject: str | Place = ""
    call: str = ""
    values: Values = ()
    generator: int = 0
    given: int = 0
    result: int = 0
    samples: Sequence[tuple[int, int]] = ()


def plain_values(values: Mapping[str, object]) -> Values:
    """Keeps numbers, flags and tuples of numbers. The text of other values may hold an address."""
    plain: list[tuple[str, float | str]] = []
    for name, value in values.items():
        if type(value) is tuple and all(type(each) in (int, float) for each in value):
            plain.append((name, str(value[:4])))
        elif value is None or type(value) is bool or (type(value) is int and abs(value) > 2**53):
            plain.append((name, str(value)))
        elif isinstance(value, (int, float)):
            plain.append((name, float(value)))
    return plain


def digest(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) + 2  # Hashes 0 and 1 are reserved.


class Events:
    """Queues events until the probe has started, and in a loader's worker until a batch is sent."""

    def __init__(self) -> None:
        self.is_on = not setting("ONLY_TIMES")
        self.is_muted = False
        self.worker = 0  # A loader's workers are counted from 1.
        self.on_renewal: list[Callable[[], None]] = []
        self._waiting: list[Event] = []
        self._send: Callable[[Event], None] = self._waiting.append
        self._counts: Counter[tuple[Kind, str | Place]] = Counter()

    def has_room_for(self, kind: Kind, subject: str | Place = "") -> bool:
        return (
            self.is_on and not self.is_muted and self._counts[kind, subject] < _MOST_OF_ONE_SUBJECT
        )

    def add(self, event: Event) -> None:
        if self.has_room_for(event.kind, event.subject):
            self._counts[event.kind, event.subject] += 1
            self._send(event)

    def renew(self) -> None:
        """Resets the limits on events, for the next step or batch."""
        self._counts.clear()
        for renew in self.on_renewal:
            renew()

    def send_to(self, send: Callable[[Event], None]) -> None:
        self._send = send
        for event in self.take():
            send(event)

    def become_worker(self, number: int) -> None:
        self.is_on = not setting("ONLY_TIMES")
        self.worker = number + 1
        self._send = self._waiting.append
        self.renew()

    def take(self) -> list[Event]:
        taken = self._waiting.copy()
        self._waiting.clear()
        return taken


# One for the process, since generators are made and seeded before PyTorch is imported.
events = Events()
