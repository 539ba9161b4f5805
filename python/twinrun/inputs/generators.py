"""Hashes the states of Python's and NumPy's generators, and watches their global ones.

Many reproducible scripts never seed or use the global ones, so a step reports a generator's state
only if it drew from that generator.
"""

from __future__ import annotations

import ctypes
import sys
import zlib
from collections.abc import Callable
from typing import Any

from twinrun.interpreter.imports import after_import


def python_state(generator: Any) -> int:  # noqa: ANN401
    """Takes a `random.Random`. A tuple of integers hashes alike in every process."""
    return hash(sys.modules["random"].Random.getstate(generator)[1]) % 2**64


def numpy_state(bits: Any) -> int:  # noqa: ANN401
    """Takes a bit generator."""
    if type(bits).__name__ != "MT19937":
        return zlib.crc32(repr(bits.state).encode())
    # Reads the state's 624 words and its position directly, 50 times as fast as get_state.
    return zlib.crc32(ctypes.string_at(bits.ctypes.state_address, 625 * 4))


def _python_state() -> int:
    return python_state(sys.modules["random"].getstate.__self__)


def _numpy_state() -> int:
    return numpy_state(sys.modules["numpy.random"].mtrand._rand._bit_generator)


class HostGenerators:
    def __init__(self) -> None:
        self._readers: list[Callable[[], int]] = [_python_state, lambda: 0]
        self._states = [_python_state(), 0]
        self._changes = [0, 0]
        after_import("numpy.random", self._watch_numpy)

    def _watch_numpy(self) -> None:
        self._readers[1] = _numpy_state
        self._states[1] = _numpy_state()

    def look(self) -> None:
        before, self._states = self._states, [read() for read in self._readers]
        for place, state in enumerate(self._states):
            if state != before[place]:
                self._changes[place] = state

    def take_changes(self) -> list[int]:
        """Python's and NumPy's states at the last `look`; 0 if unchanged since the last call."""
        changes, self._changes = self._changes, [0, 0]
        return changes
