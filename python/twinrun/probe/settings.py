"""What the launcher asks of this run. core/plan/probe_settings.cpp names and writes these."""

from __future__ import annotations

import os
from pathlib import Path


def _read() -> dict[str, str]:
    """A run that twinrun starts has them in a file. Otherwise they are environment variables."""
    settings = dict(os.environ)
    if journal := settings.get("TWINRUN_JOURNAL"):
        try:
            text = os.fsdecode(Path(journal).with_suffix(".settings").read_bytes())
        except FileNotFoundError:
            return settings
        words = iter(text.split("\0"))
        settings.update(zip(words, words, strict=False))
    return settings


_SETTINGS = _read()


def setting(name: str) -> str:
    """Takes a name such as "STEPS". Empty if it is not set."""
    return _SETTINGS.get(f"TWINRUN_{name}", "")
