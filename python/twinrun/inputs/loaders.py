"""Follows DataLoaders: their settings, which samples each batch has, and what their workers do."""

from __future__ import annotations

import ctypes
import inspect
import zlib
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.data import DataLoader

from twinrun.interpreter.places import Line, Place, here, place_of
from twinrun.interpreter.wrapping import ByIdentity, Function
from twinrun.probe.events import Event, Kind, digest, events, plain_values
from twinrun.probe.internals import memory_of
from twinrun.probe.tensors import tensors_in

_SETTINGS = ("batch_size", "num_workers", "persistent_workers", "drop_last", "in_order")
_MOST_SAMPLES = 1024
_MOST_TENSORS = 16
_NO_INDEX = -1


class _NumberWithEvents(int):
    """A batch's number that also carries a worker's events to the training process."""

    events: list[Event]


class _WorkersQueue:
    def __init__(self, queue: Any) -> None:  # noqa: ANN401
        self._queue = queue

    def put(self, message: tuple[object, object]) -> None:
        number, batch = message
        if isinstance(number, int):
            number = _NumberWithEvents(number)
            number.events = events.take()
            events.renew()
        self._queue.put((number, batch))

    def __getattr__(self, name: str) -> object:
        return getattr(self._queue, name)


def _checksum(tensor: torch.Tensor) -> int:
    address, size = memory_of(tensor)
    return zlib.crc32(ctypes.string_at(address, size))


def _hashes_of_rows(batch: object, count: int) -> list[int]:
    """A hash for each sample, over the tensors that have one row per sample. It runs no op."""
    hashes = [0] * min(count, _MOST_SAMPLES)
    for tensor in tensors_in(batch, _MOST_TENSORS):
        address, size = memory_of(tensor, rows=count)
        if size:
            memory, row = memoryview((ctypes.c_char * size).from_address(address)), size // count
            for at, earlier in enumerate(hashes):
                hashes[at] = zlib.crc32(memory[at * row : (at + 1) * row], earlier)
    return hashes


def _place_of_samples(dataset: object) -> Place:
    """The first line of the data set's `__getitem__` or `__iter__`, looking through Subsets."""
    for _ in range(8):
        if isinstance(dataset, torch.utils.data.Subset):
            dataset = dataset.dataset
    is_stream = isinstance(dataset, torch.utils.data.IterableDataset)
    method = getattr(type(dataset), "__iter__" if is_stream else "__getitem__", None)
    code = getattr(method, "__code__", None)
    return place_of(iter([Line(code.co_filename, code.co_firstlineno)] if code else []))


def _batch_event(dataset: object, indices: object, batch: object) -> Event:
    listed: Sequence[object] = indices if isinstance(indices, list) else [indices]
    numbers = [
        int(each) if isinstance(each, int) or type(each).__name__ == "int64" else _NO_INDEX  # type: ignore[call-overload]
        for each in listed
    ]
    samples = list(zip(numbers, _hashes_of_rows(batch, len(numbers)), strict=False))
    place = _place_of_samples(dataset)
    return Event(Kind.BATCH, place, given=digest(str(numbers)), samples=samples)


class Loaders:
    def __init__(self) -> None:
        self._places = ByIdentity[Place]()
        self._settings = ByIdentity[Event]()
        self._last_settings: Event | None = None
        # For each iterator, the events of batches that have arrived but not been returned yet.
        self._arrived = ByIdentity[dict[int, list[Event]]]()

    def construct(
        self, original: Function, loader: DataLoader[Any], /, *given: object, **keywords: object
    ) -> None:
        original(loader, *given, **keywords)
        self._places[loader] = here()

    def begin(self, original: Function, iterator: object, loader: DataLoader[Any]) -> None:
        original(iterator, loader)
        values = plain_values({name: getattr(loader, name, None) for name in _SETTINGS})
        values = [*values, ("sampler", type(loader.sampler).__name__)]
        place = self._places.get(loader) or here()
        self._settings[iterator] = Event(Kind.LOADER, place, call="DataLoader", values=values)
        self._arrived[iterator] = {}

    def fetch(self, original: Function, fetcher: Any, indices: object) -> object:  # noqa: ANN401
        if not events.has_room_for(Kind.BATCH):
            return original(fetcher, indices)
        # A worker's ops are not recorded, so only the generator shows that they drew from it.
        before = _checksum(torch.get_rng_state()) if events.worker else 0
        batch = original(fetcher, indices)
        event = _batch_event(fetcher.dataset, indices, batch)
        if events.worker and _checksum(torch.get_rng_state()) != before:
            events.add(Event(Kind.DRAW, event.place, "torch", "", (), events.worker, before))
        events.add(event)
        return batch

    @staticmethod
    def work(original: Function, /, *given: object, **keywords: object) -> object:
        call = inspect.signature(original).bind(*given, **keywords)
        events.become_worker(call.arguments["worker_id"])
        call.arguments["data_queue"] = _WorkersQueue(call.arguments["data_queue"])
        return original(*call.args, **call.kwargs)

    def receive(self, original: Function, iterator: object) -> object:
        number, batch = original(iterator)
        arrived = self._arrived.get(iterator)
        if isinstance(number, _NumberWithEvents) and arrived is not None:
            arrived[id(batch)] = number.events
        return number, batch

    def hand_over(self, iterator: object, batch: object) -> None:
        for event in (self._arrived.get(iterator) or {}).pop(id(batch), ()):
            events.add(event)

    def announce(self, iterator: object) -> None:
        """Records the loader's settings, unless the previous batch came from the same loader."""
        events.renew()
        settings = self._settings.get(iterator)
        if settings is not None and settings != self._last_settings:
            self._last_settings = settings
            events.add(settings)
