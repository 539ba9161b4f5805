"""Tells the user's lines from those of libraries, and reads the source text around a line."""

from __future__ import annotations

import linecache
import posix
import site
import sys
import sysconfig
import time
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from os import environ
from pathlib import Path
from types import FrameType
from typing import NamedTuple

STARTED = time.time()
_TEMPORARY = environ.get("TMPDIR", "/tmp")
_LINES_AROUND = 3
_LONGEST_LINE = 300
# Triton, and the files of torchvision that only pass a call on to an op.
_HIDDEN_PARTS = (
    "triton/",
    *(f"torchvision/ops/{name}" for name in ("deform_conv", "ps_roi_", "roi_")),
)

# Files in this folder get relative names. `start` sets it again when the probe starts.
folder = Path.cwd()


class Owner(IntEnum):
    """core/probe/python/source_finder.h has the same list."""

    HIDDEN = 0  # PyTorch, Python's own library and twinrun, whose lines are never shown.
    LIBRARY = 1
    USER = 2


class Line(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        return f"{_cell_name(self.file) or self.file.removeprefix(f'{folder}/')}:{self.number}"

    def text(self) -> str:
        return linecache.getline(self.file, self.number).rstrip()[:_LONGEST_LINE]

    def with_neighbours(self, around: int = _LINES_AROUND) -> Iterator[Line]:
        last = min(self.number + around, len(linecache.getlines(self.file)))
        for number in range(max(1, self.number - around), last + 1):
            yield Line(self.file, number)


class Place(NamedTuple):
    source: Line | None = None  # The innermost line that is not hidden.
    caller: Line | None = None  # The user's own innermost line, if the source is a library's.

    def __str__(self) -> str:
        return " from ".join(str(line) for line in self if line)

    @property
    def users_line(self) -> Line | None:
        """The user's own line, or else a library's if none of the user's is on the stack."""
        return self.caller or self.source


@cache
def _cell_name(file: str) -> str | None:
    """Turns the file name that IPython makes up for a cell into a label such as "In[3]"."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    describe = getattr(getattr(shell, "compile", None), "format_code_name", lambda _: None)
    return label[1] if (label := describe(file)) else None


def _was_generated(file: str) -> bool:
    """Libraries write code to temporary files and caches, and then import it."""
    program = getattr(sys.modules["__main__"], "__file__", None) or ""
    if file == program or (file.startswith(f"{folder}/") and str(folder) != _TEMPORARY):
        return False
    try:
        is_cached = "/.cache/" in file and not Path(file).is_relative_to(Path(program).parent)
        return is_cached or Path(file).stat().st_mtime >= STARTED
    except OSError:
        return Path(file).is_absolute()


@cache
def _holds_packages(path_entry: str) -> bool:
    """True for site-packages, and for a folder that `pip install --target` has filled."""
    if path_entry.endswith(("site-packages", "dist-packages")):
        return True
    try:
        names = posix.listdir(path_entry)  # `os.listdir` would record an event.
    except OSError:
        return False
    is_own = path_entry in (sys.path[0], str(folder))
    return not is_own and any(name.endswith(".dist-info") for name in names)


@cache
def _prefixes(path: tuple[str, ...], of_torch: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
    """Three lists of path prefixes: of hidden files, installed packages and Python's library."""
    on_path = filter(_holds_packages, path)
    installed = tuple(f"{each}/" for each in (*site.getsitepackages(), *on_path))
    hidden = (
        "<",
        f"{Path(__file__).parents[2]}/",
        *(f"{each}/" for each in of_torch),
        *(each + part for each in installed for part in _HIDDEN_PARTS),
        f"{_TEMPORARY}/torchinductor_",  # Where the compiler writes its kernels.
    )
    return hidden, installed, (f"{sysconfig.get_path('stdlib')}/",)


@cache
def owner_of(file: str) -> Owner:
    if file in {"<string>", "<stdin>"} or _cell_name(file):
        return Owner.USER
    of_torch = tuple(getattr(sys.modules.get("torch"), "__path__", ()))
    hidden, installed, standard = _prefixes(tuple(map(str, sys.path)), of_torch)
    if not file or file.startswith((*hidden, environ.get("TORCHINDUCTOR_CACHE_DIR") or "<")):
        return Owner.HIDDEN
    if file.startswith(installed):
        return Owner.LIBRARY
    if file.startswith(standard):
        return Owner.HIDDEN
    return Owner.LIBRARY if _was_generated(file) else Owner.USER


def place_of(lines: Iterator[Line]) -> Place:
    """Takes a call stack, from its innermost line outwards."""
    source = None
    for line in lines:
        owner = owner_of(line.file)
        if owner is Owner.USER:
            return Place(source, line) if source else Place(line)
        if owner is Owner.LIBRARY and not source:
            source = line
    return Place(source)


def frames() -> Iterator[FrameType]:
    """This thread's call stack, from the innermost frame outwards, without twinrun's own."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if not module_of(frame).startswith("twinrun."):
            yield frame
        frame = frame.f_back


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def hidden_frames() -> Iterator[FrameType]:
    """The frames from here outwards, up to the first line of the user's or of a library."""
    for frame in frames():
        if owner_of(frame.f_code.co_filename) is not Owner.HIDDEN:
            return
        yield frame


def here() -> Place:
    return place_of(Line(frame.f_code.co_filename, frame.f_lineno or 0) for frame in frames())


def users_calls(most: int) -> list[tuple[Line, str]]:
    """The user's lines on the stack, innermost first, each with the function that it has called."""
    calls: list[tuple[Line, str]] = []
    called = ""
    for frame in frames():
        line = Line(frame.f_code.co_filename, frame.f_lineno or 0)
        # A comprehension is a frame of its own, on the line of the frame around it.
        is_new = not calls or (line != calls[-1][0] and not called.startswith("<"))
        if owner_of(line.file) is Owner.USER and is_new and line.text():
            calls.append((line, called))
        called = frame.f_code.co_name
    return calls[:most]


def is_housekeeping(helpers: tuple[str, ...]) -> bool:
    """Whether a call is internal work and not the program's, as when `tempfile` draws a name.

    That holds while a library is being imported, and for calls from PyTorch or Python's own
    library, except from the modules named in `helpers`.
    """
    is_internal = not all(module_of(frame).startswith(helpers) for frame in hidden_frames())
    return is_internal or is_importing()


def is_importing() -> bool:
    """Whether a library is being imported."""
    for frame in frames():
        if owner_of(frame.f_code.co_filename) is Owner.USER:
            break
        if module_of(frame).startswith(("importlib.", "_frozen_importlib")):
            return True
    return False
