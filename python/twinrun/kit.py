"""The probe and the trainer for a PyTorch: those that were shipped, or else built on first use.

Only the sources that include PyTorch's headers are compiled again. The rest, with the kernels,
comes from the archives that kit.json lists. Its paths are relative, so the kit can be moved.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from twinrun.pytorch import BuildError, PyTorch

PROBE = "libtwinrun_probe.so"
TRAINER = "twinrun-train"
KIT = Path(__file__).resolve().parents[2]
SOURCE = KIT / "source"
_LONGEST_BUILD_SECONDS = 3600
_OLDEST_GCC = 11


def _compiles_cpp20(compiler: str) -> bool:
    """GCC 10 takes the flag, but has no `bit_cast`."""
    source = b"#include <bit>\nauto bits = std::bit_cast<unsigned>(1.0f);"
    command = [compiler, "-std=c++20", "-fsyntax-only", "-x", "c++", "-"]
    return subprocess.run(command, input=source, capture_output=True).returncode == 0


def _files_that_identify_the_kit() -> list[Path]:
    """What was built from the sources stands for them, and is quicker to read."""
    built = [file for file in (KIT / PROBE, KIT / TRAINER) if file.exists()]
    sources = (file for folder in SOURCE.iterdir() for file in folder.rglob("*.[ch]*"))
    return built or sorted([*(KIT / "archives").iterdir(), *sources])


class Kit:
    def __init__(self, pytorch: PyTorch, say: Callable[[str], None] = lambda _: None) -> None:
        self._torch = pytorch
        self._say = say
        self._recipe = json.loads((KIT / "kit.json").read_text())

    def probe(self) -> Path:
        return self._provide(PROBE, self._build_probe)

    def trainer(self) -> Path:
        return self._provide(TRAINER, self._build_trainer)

    def has(self, product: str) -> bool:
        return (self._folder / product).exists()

    def compiler(self) -> str:
        """Raises BuildError unless there is one that is new enough."""
        return self._compiler

    @cached_property
    def _compiler(self) -> str:
        names = filter(None, [os.environ.get("CXX"), self._recipe["compiler"], "c++", "g++"])
        found = [str(Path(path).absolute()) for path in filter(None, map(shutil.which, names))]
        if usable := next(filter(_compiles_cpp20, found), None):
            return usable
        advice = (
            f"{found[0]} lacks C++20, so set CXX to g++ {_OLDEST_GCC} or newer"
            if found
            else "install g++"
        )
        raise BuildError(
            f"twinrun has to compile its probe for PyTorch {self._torch.version}; {advice}."
        )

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
            # Ranks and twins wait for the first to build it. Where locks are missing, or hold on
            # one node only, several build it, each in a folder of its own.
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
        self.compiler()
        version = self._torch.version
        self._say(f"Building the probe for PyTorch {version}, once. This takes about a minute.")
        # A few large files, since nearly all of the time goes into PyTorch's headers.
        units = [self._recipe["core"], self._recipe["adapters"]]
        self._link(product, "-shared", f"-Wl,-soname,{PROBE}", *self._compile(units, product))

    def _build_trainer(self, product: Path) -> None:
        probe = self.probe()
        # Each on its own: the experiments use the same names for their constants.
        objects = self._compile([[name] for name in self._recipe["trainer"]], product)
        self._link(product, *objects, probe, "-Wl,-rpath,$ORIGIN", *self._recipe["trainer_links"])

    def _compile(self, units: list[list[str]], product: Path) -> list[Path]:
        includes = [SOURCE, *self._torch.includes()]
        flags = [
            *self._recipe["flags"],
            *(f"-I{folder}" for folder in includes),
            f"-fmacro-prefix-map={SOURCE}/=",  # Source lines in reports are relative.
        ]
        objects = [product.with_name(f"part{number}.o") for number in range(len(units))]

        def compile_unit(number: int) -> None:
            source = objects[number].with_suffix(".cpp")
            source.write_text("".join(f'#include "{name}"\n' for name in units[number]))
            self._run_compiler(*flags, "-c", source, "-o", objects[number])

        started = time.monotonic()
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            jobs = [pool.submit(compile_unit, number) for number in range(len(units))]
            for done, job in enumerate(as_completed(jobs), 1):
                job.result()
                seconds = time.monotonic() - started
                self._say(f"Compiled {done} of {len(jobs)} parts in {seconds:.0f} s.")
        return objects

    def _link(self, product: Path, *inputs: str | Path) -> None:
        self._run_compiler(
            *inputs,
            *self._recipe["links"],
            # Nothing names a symbol of torch_cuda: loading it is what registers the CUDA kernels.
            "-Wl,--push-state,--no-as-needed",
            *self._torch.cuda_libraries(),
            "-Wl,--pop-state,--allow-shlib-undefined",
            *self._torch.cpu_libraries(),
            "-o",
            product,
        )

    def _run_compiler(self, *arguments: str | Path) -> None:
        command = [self.compiler(), *arguments]
        done = subprocess.run(command, cwd=KIT, capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            lines = done.stderr.splitlines()
            first = next((line for line in lines if "error" in line), " ".join(lines[-1:]))
            raise BuildError(
                f"twinrun does not build for PyTorch {self._torch.version} ({first}); "
                "set CXX to a C++20 compiler, or use another PyTorch."
            )
