"""Finds a C++20 compiler, and compiles and links the kit's sources against one PyTorch."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache
from pathlib import Path
from typing import Any

from twinrun.pytorch import BuildError, PyTorch

KIT = Path(__file__).resolve().parents[3]
SOURCE = KIT / "source"
_OLDEST_GCC = 11


@cache
def _compiles_cpp20(compiler: str) -> bool:
    """Compiles a real sample, since GCC 10 accepts -std=c++20 but has no `bit_cast`."""
    source = b"#include <bit>\nauto bits = std::bit_cast<unsigned>(1.0f);"
    command = [compiler, "-std=c++20", "-fsyntax-only", "-x", "c++", "-"]
    return subprocess.run(command, input=source, capture_output=True).returncode == 0


class Compiler:
    def __init__(
        self, pytorch: PyTorch, recipe: dict[str, Any], say: Callable[[str], None]
    ) -> None:
        self._torch = pytorch
        self._recipe = recipe
        self._say = say

    def find(self) -> str:
        """Returns the compiler's path, or raises BuildError if none is new enough."""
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

    def compile(self, units: list[list[str]], product: Path) -> list[Path]:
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

    def link(self, product: Path, *inputs: str | Path) -> None:
        self._run_compiler(
            *inputs,
            *self._recipe["links"],
            # No symbol of torch_cuda is used, but loading it registers the CUDA kernels.
            "-Wl,--push-state,--no-as-needed",
            *self._torch.cuda_libraries(),
            "-Wl,--pop-state,--allow-shlib-undefined",
            *self._torch.cpu_libraries(),
            "-o",
            product,
        )

    def _run_compiler(self, *arguments: str | Path) -> None:
        command = [self.find(), *arguments]
        done = subprocess.run(command, cwd=KIT, capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            lines = done.stderr.splitlines()
            first = next((line for line in lines if "error" in line), " ".join(lines[-1:]))
            raise BuildError(
                f"twinrun does not build for PyTorch {self._torch.version} ({first}); "
                "set CXX to a C++20 compiler, or use another PyTorch."
            )
