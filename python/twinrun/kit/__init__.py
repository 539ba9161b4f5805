"""Provides the probe and the trainer for a PyTorch: the shipped ones, or ones built on first use.

Only the sources that include PyTorch's headers are compiled again. The rest, with the kernels,
comes from the archives that kit.json lists. Its paths are relative, so the kit can be moved.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from twinrun.kit.compiler import KIT, SOURCE, Compiler
from twinrun.pytorch import BuildError, PyTorch

PROBE = "libtwinrun_probe.so"
TRAINER = "twinrun-train"
_LONGEST_BUILD_SECONDS = 3600


def _files_that_identify_the_kit() -> list[Path]:
    """The files to hash for the cache's key. Shipped binaries are quicker to read than sources."""
    built = [file for file in (KIT / PROBE, KIT / TRAINER) if file.exists()]
    sources = (file for folder in SOURCE.iterdir() for file in folder.rglob("*.[ch]*"))
    return built or sorted([*(KIT / "archives").iterdir(), *sources])


class Kit:
    def __init__(self, pytorch: PyTorch, say: Callable[[str], None] = lambda _: None) -> None:
        self._torch = pytorch
        self._say = say
        self._recipe = json.loads((KIT / "kit.json").read_text())
        self.compiler = Compiler(pytorch, self._recipe, say)

    def probe(self) -> Path:
        return self._provide(PROBE, self._build_probe)

    def trainer(self) -> Path:
        return self._provide(TRAINER, self._build_trainer)

    def has(self, product: str) -> bool:
        return (self._folder / product).exists()

    @cached_property
    def _folder(self) -> Path:
        if self._torch.build == self._recipe["torch"]:
            return KIT
        key = hashlib.sha256(self._torch.build.encode())
        key.update(os.fsencode(self._torch.folder))
        for file in _files_that_identify_the_kit():
            key.update(file.read_bytes())
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
        return cache / "twinrun/probes" / f"{self._torch.version}-{key.hexdigest()[:16]}"

    def _provide(self, name: str, build: Callable[[Path], None]) -> Path:
        product = self._folder / name
        if self._folder == KIT or product.exists():
            return product
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            lock = (self._folder / f"{name}.lock").open("w")
        except OSError as error:
            raise BuildError(
                f"Cannot write to {self._folder}: {error.strerror}; "
                "set XDG_CACHE_HOME to a folder of your own."
            ) from error
        with lock:
            # The first process builds it, and other ranks and the other run wait. If locks do not
            # work across nodes, several processes build it, each in its own temporary folder.
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not product.exists():
                self._remove_old_drafts(name)
                with tempfile.TemporaryDirectory(dir=self._folder, prefix=f"{name}.draft") as draft:
                    build(Path(draft, name))
                    Path(draft, name).replace(product)
        return product

    def _remove_old_drafts(self, name: str) -> None:
        for draft in self._folder.glob(f"{name}.draft*"):
            with suppress(OSError):
                if time.time() - draft.stat().st_mtime > _LONGEST_BUILD_SECONDS:
                    shutil.rmtree(draft)

    def _build_probe(self, product: Path) -> None:
        self.compiler.find()
        version = self._torch.version
        self._say(f"Building the probe for PyTorch {version}, once. This takes a minute or two.")
        # A few large files, since nearly all of the time goes into PyTorch's headers.
        units = [self._recipe[name] for name in ("core", "portable", "adapters")]
        objects = self.compiler.compile(units, product)
        self.compiler.link(product, "-shared", f"-Wl,-soname,{PROBE}", *objects)

    def _build_trainer(self, product: Path) -> None:
        probe = self.probe()
        # One file at a time, since the experiments use the same names for their constants.
        objects = self.compiler.compile([[name] for name in self._recipe["trainer"]], product)
        links = self._recipe["trainer_links"]
        self.compiler.link(product, *objects, probe, "-Wl,-rpath,$ORIGIN", *links)
