"""Finds the C++ probe for this interpreter's PyTorch, and builds it on first use if need be.

Only the sources that include PyTorch's headers are compiled again. The rest, with the CUDA kernels,
comes from the archives that kit.json lists.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import torch

OLDEST_TORCH = (2, 8)
LIBRARY = "libtwinrun_probe.so"
KIT = Path(__file__).resolve().parents[2]
TORCH = Path(torch.__file__).resolve().parent


class BuildError(Exception):
    pass


def probe_library() -> Path:
    if tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < OLDEST_TORCH:
        raise BuildError(
            f"{sys.executable} has PyTorch {torch.__version__}; twinrun needs 2.8 or newer."
        )
    kit = json.loads((KIT / "kit.json").read_text())
    # It has the version, the commit and the CUDA release.
    build_of_torch = (TORCH / "version.py").read_bytes()
    if hashlib.sha256(build_of_torch).hexdigest() == kit["torch"]:
        return KIT / LIBRARY

    key = hashlib.sha256(build_of_torch + os.fsencode(TORCH) + (KIT / LIBRARY).read_bytes())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "twinrun" / "probes" / f"{torch.__version__}-{key.hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Ranks and twins wait for the first to build it.
        if not (folder / LIBRARY).exists():
            _build(kit, folder)
    return folder / LIBRARY


def _say(text: str) -> None:
    print(f"twinrun: {text}", file=sys.stderr, flush=True)


def _find(part: str) -> Path | None:
    """A wheel keeps everything in the package; conda moves it up into the environment's prefix."""
    places = (folder / part for folder in (TORCH, *TORCH.parents[3:4]))
    return next((place.resolve() for place in places if place.exists()), None)


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        lines = done.stderr.splitlines()
        first = next((line for line in lines if "error" in line), " ".join(lines[-1:]))
        raise BuildError(f"The probe does not build for PyTorch {torch.__version__}: {first}")


def _build(kit: dict[str, Any], folder: Path) -> None:
    compiler = shutil.which(os.environ.get("CXX") or kit["compiler"]) or shutil.which("c++")
    if compiler is None:
        raise BuildError(
            f"PyTorch {torch.__version__} needs its own probe; install g++ to build it."
        )
    header = _find("include/ATen/ATen.h")
    if header is None:
        raise BuildError(f"The PyTorch in {TORCH} has no C++ headers to build the probe with.")
    cuda = [_find(f"lib/lib{name}.so") for name in ("c10_cuda", "torch_cuda")]
    has_cuda = all(cuda) and any(
        (Path(path) / "cuda_runtime_api.h").exists() for path in kit["cuda_includes"]
    )
    libraries = [_find("lib/libc10.so"), _find("lib/libtorch_cpu.so"), *(cuda if has_cuda else [])]
    includes = [
        kit["root"],
        header.parents[1],
        header.parents[1] / "torch/csrc/api/include",
        *(kit["cuda_includes"] if has_cuda else []),
    ]
    flags = [*kit["flags"], *(f"-I{path}" for path in includes)]
    # A few large files, since nearly all of the time goes into PyTorch's headers.
    units = [
        [*kit["core"], f"core/probe/devices_{'cuda' if has_cuda else 'cpu'}.cpp"],
        kit["adapters"],
    ]

    _say(f"Building the probe for PyTorch {torch.__version__}, once. This takes about a minute.")
    started = time.monotonic()
    with tempfile.TemporaryDirectory(dir=folder) as scratch, ThreadPoolExecutor() as pool:
        sources = [Path(scratch, f"part{number}.cpp") for number in range(len(units))]
        for number, source in enumerate(sources):
            source.write_text("".join(f'#include "{name}"\n' for name in units[number]))
        jobs = [
            pool.submit(_run, compiler, *flags, "-c", source, "-o", f"{source}.o")
            for source in sources
        ]
        for done, job in enumerate(as_completed(jobs), 1):
            job.result()
            _say(f"Compiled {done} of {len(jobs)} parts in {time.monotonic() - started:.0f} s.")
        linked = Path(scratch, LIBRARY)
        objects = [f"{source}.o" for source in sources]
        _run(
            compiler,
            "-shared",
            "-fopenmp",
            *objects,
            *kit["archives"],
            *filter(None, libraries),
            "-o",
            linked,
        )
        linked.replace(folder / LIBRARY)
