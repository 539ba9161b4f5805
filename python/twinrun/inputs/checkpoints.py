"""Records the saving and loading of files, so that a resumed run can be recognised."""

from __future__ import annotations

import io
import os
import time
import zlib
from functools import cache
from pathlib import Path
from typing import IO, Any

from torch import nn

from twinrun.interpreter.places import here, is_housekeeping
from twinrun.interpreter.wrapping import Function
from twinrun.probe.events import Event, Kind, events
from twinrun.probe.settings import setting

_BYTES_AT_EACH_END = 65536
_MOST_KEYS = 64
_SAVING_HELPERS = ("torch.storage", "torch.distributed.checkpoint", "pickle")


def _digest_of_ends(file: IO[bytes]) -> int:
    """Hashes both ends only: `torch.save` writes each tensor's checksum at the end of the file."""
    head = file.read(_BYTES_AT_EACH_END)
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - _BYTES_AT_EACH_END))
    return (size << 32 | zlib.crc32(head + file.read(_BYTES_AT_EACH_END))) % 2**64


def path_of(file: object) -> str | None:
    """Takes a path or an open file. Returns None unless it is a regular, readable file."""
    path = file if isinstance(file, (str, os.PathLike)) else getattr(file, "name", None)
    if isinstance(path, (str, os.PathLike)) and os.access(path, os.R_OK) and Path(path).is_file():
        return str(path)
    return None


def was_written_by_twin(path: str) -> bool:
    """Whether the file was last written while the other run was running."""
    began, ended = (int(setting(f"TWIN_{end}") or 0) for end in ("BEGAN", "ENDED"))
    return bool(ended) and began <= Path(path).stat().st_mtime_ns <= ended


def is_a_checkpoint(file: object) -> bool:
    """PyTorch also saves into buffers to pickle a tensor, as when it is sent to another rank."""
    return not isinstance(file, io.BytesIO) or not is_housekeeping(_SAVING_HELPERS)


@cache  # Only the first call asks.
def copy_files_to_resume_from() -> None:
    """Under `--resume`, waits while the launcher copies this run's private files for run B.

    This process cannot copy them itself: it sees them merged with the real files.
    """
    if requests := setting("COPY_REQUESTS"):
        request = Path(requests, f"{os.uname().nodename}-{os.getpid()}")
        request.touch()
        while request.exists():
            time.sleep(0.01)


def note_file(kind: Kind, file: object) -> None:
    """Takes a path, an open file or a buffer that has just been written, or is about to be read."""
    if events.worker or is_housekeeping(()) or not events.has_room_for(kind, place := here()):
        return
    if isinstance(file, io.BytesIO):
        # The copy shares the bytes, and has a position of its own.
        events.add(Event(kind, place, place, result=_digest_of_ends(io.BytesIO(file.getvalue()))))
    elif path := path_of(file):
        with Path(path).open("rb") as opened:
            result = _digest_of_ends(opened)
        events.add(Event(kind, place, place, values=[("file", path)], result=result))


def load_weights(
    original: Function, module: nn.Module, /, *given: object, **keywords: object
) -> Any:  # noqa: ANN401
    outcome = original(module, *given, **keywords)
    values = [
        (name, key)
        for name in ("missing", "unexpected")
        for key in getattr(outcome, f"{name}_keys", ())[:_MOST_KEYS]
    ]
    place = here()
    events.add(Event(Kind.LOAD_WEIGHTS, place, place, "load_state_dict", values))
    return outcome
