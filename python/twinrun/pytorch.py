"""Describes this interpreter's PyTorch from its files alone, since importing it takes seconds.

CMake and the build scripts run this file to learn its folder and version.
"""

from __future__ import annotations

import hashlib
import importlib.util
import re
import sys
from pathlib import Path

OLDEST_SUPPORTED = (2, 8)


class BuildError(Exception):
    """Why twinrun cannot be built for this PyTorch, as a sentence for the user."""


class NoTorchError(BuildError):
    pass


class PyTorch:
    def __init__(self) -> None:
        spec = importlib.util.find_spec("torch")
        if spec is None or spec.origin is None:
            raise NoTorchError(f"{sys.executable} has no PyTorch.")
        self.folder = Path(spec.origin).resolve().parent
        # This file has the version, the commit and the CUDA release.
        about = self._require("version.py").read_bytes()
        self.build = hashlib.sha256(about).hexdigest()
        self.version: str = re.findall(r"__version__\s*=\s*['\"](.+?)['\"]", about.decode())[0]
        if tuple(map(int, re.findall(r"\d+", self.version)[:2])) < OLDEST_SUPPORTED:
            oldest = ".".join(map(str, OLDEST_SUPPORTED))
            raise BuildError(
                f"{sys.executable} has PyTorch {self.version}; upgrade it to {oldest} or newer."
            )

    def includes(self) -> list[Path]:
        folder = self._require("include/ATen/ATen.h").parents[1]
        return [folder, folder / "torch/csrc/api/include"]

    def cpu_libraries(self) -> list[Path]:
        return [self._require(f"lib/lib{name}.so") for name in ("torch_cpu", "c10")]

    def cuda_libraries(self) -> list[Path]:
        """Empty for a build without CUDA."""
        found = [self._find(f"lib/lib{name}.so") for name in ("torch_cuda", "c10_cuda")]
        return list(filter(None, found)) if all(found) else []

    def _find(self, part: str) -> Path | None:
        """A wheel has libraries and headers in the package; conda has them in the environment."""
        places = (folder / part for folder in (self.folder, *list(self.folder.parents)[3:4]))
        return next((place.resolve() for place in places if place.exists()), None)

    def _require(self, part: str) -> Path:
        found = self._find(part)
        if found is None:
            raise BuildError(f"The PyTorch in {self.folder} has no {part}; reinstall it.")
        return found


if __name__ == "__main__":
    try:
        pytorch = PyTorch()
    except BuildError as error:
        sys.exit(str(error))
    print(f"{pytorch.folder};{pytorch.version}")
