"""Starts the probe, right after torch has been imported."""

from __future__ import annotations

import atexit
import os
import site
import sys
import sysconfig
import time
from collections.abc import Iterable
from pathlib import Path

import torch

from twinrun.hooks import Hooks, follow_libraries
from twinrun.kit import Kit
from twinrun.loop import Loop
from twinrun.native import Native
from twinrun.process import Process
from twinrun.pytorch import BuildError, PyTorch

# The files with these prefixes only pass a call on to an op, as torch.nn.functional does.
_VISION_OPS = ("deform_conv", "ps_roi_", "roi_")


def _say(text: str) -> None:
    print(f"twinrun: {text}", file=sys.stderr, flush=True)


def _prefixes(folders: Iterable[str | Path]) -> bytes:
    return os.fsencode("\n".join(f"{folder}/" for folder in folders))


def _let_threads_finish() -> None:
    """PyTorch aborts if a thread, such as gloo's, asks for Python's lock once Python is exiting.

    That happens without the probe too, but here it would fail a run that has done all of its work.
    A pause lets a thread that is at the end of its last op get there first.
    """
    time.sleep(0.05)


def start() -> None:
    try:
        native = Native(Kit(PyTorch(), _say).probe())
    except (BuildError, OSError) as error:
        _say(str(error))
        os._exit(2)  # The program might catch an exception, and then train unrecorded.
    process = Process(native)
    installed = [
        folder for folder in sys.path if folder.endswith(("site-packages", "dist-packages"))
    ]
    # Where the compiler writes its kernels.
    generated = os.environ.get("TORCHINDUCTOR_CACHE_DIR")
    hidden = _prefixes(
        [
            Path(torch.__file__).parent,
            Path(__file__).parents[1],
            *(Path(folder, "triton") for folder in installed),
            *filter(None, [generated]),
        ]
    )
    hidden_files = [
        f"{os.environ.get('TMPDIR', '/tmp')}/torchinductor_",
        *(f"{folder}/torchvision/ops/{name}" for folder in installed for name in _VISION_OPS),
    ]
    native.start(
        _prefixes([process.folder]),
        _prefixes([*site.getsitepackages(), *installed]),
        b"\n".join([hidden, *map(os.fsencode, hidden_files)]),
        _prefixes([sysconfig.get_path("stdlib")]),
    )
    follow_libraries(native)
    if os.environ.get("TWINRUN_JOURNAL"):
        loop = Loop(native, process)
        Hooks(native, process, loop).install()
        os.register_at_fork(after_in_child=loop.disable)
        atexit.register(_let_threads_finish)
        atexit.register(loop.finish)
