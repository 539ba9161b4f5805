"""What differs in the runs that twinrun adds to the user's: controls, seeds and closer looks."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

_SEED_SHIFT = int(os.environ.get("TWINRUN_SEED_SHIFT") or 0)
_KEEPS_FILES = bool(os.environ.get("TWINRUN_KEEPS_FILES"))


def shifted(seed: Any) -> Any:  # noqa: ANN401
    """The seed to use for one that the program sets. It stays in that one's range."""
    if _SEED_SHIFT and hasattr(seed, "__index__") and not getattr(seed, "ndim", 0):
        return int(seed) ^ _SEED_SHIFT
    return seed


def would_replace_users_file(file: object) -> bool:
    """The user's own run has saved it, and it must stay that run's."""
    return _KEEPS_FILES and isinstance(file, (str, os.PathLike)) and Path(file).is_file()
