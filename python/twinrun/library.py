"""Finds the C++ probe for this interpreter's PyTorch, and builds it on first use if need be."""

from __future__ import annotations

import sys
from pathlib import Path

from twinrun.kit import Kit
from twinrun.pytorch import BuildError, PyTorch

__all__ = ["BuildError", "probe_library"]


def _say(text: str) -> None:
    print(f"twinrun: {text}", file=sys.stderr, flush=True)


def probe_library() -> Path:
    return Kit(PyTorch(), _say).probe()
