"""Starts the probe, right after torch has been imported."""

from __future__ import annotations

import atexit
import importlib
import io
import os
import sys
import time

import torch

from twinrun.attach.event_hooks import follow_events
from twinrun.attach.hooks import Hooks, follow_libraries
from twinrun.inputs.torch_seeds import take_first_seeds
from twinrun.interpreter import places
from twinrun.interpreter.wrapping import hooks
from twinrun.kit import Kit
from twinrun.loop.loop import Loop
from twinrun.probe.event_writer import EventWriter
from twinrun.probe.events import events
from twinrun.probe.native import LineNamer, Native
from twinrun.probe.process import Process
from twinrun.probe.settings import setting
from twinrun.probe.variation import is_tried
from twinrun.pytorch import BuildError, PyTorch

# The C++ probe calls these for as long as the process lives, so they must not be freed.
_callbacks: list[object] = []


def _say(text: str) -> None:
    print(f"twinrun: {text}", file=sys.stderr, flush=True)


def _let_threads_finish() -> None:
    """PyTorch aborts if a thread, such as gloo's, asks for Python's lock once Python is exiting.

    That happens without the probe too, but here it would fail a run that has done all of its work.
    A short pause lets such a thread finish its last op before Python exits.
    """
    time.sleep(0.05)


def _write_whole_lines() -> None:
    """Unbuffered, `print` writes a line's end by itself, and two ranks' lines can run together."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.write_through:
            stream.reconfigure(line_buffering=True, write_through=False)


def _keep_compiled_graphs_apart() -> None:
    """A cached graph holds the backend of attention that was picked when it was traced.

    Without a cache key of their own, these runs would get the graphs of ordinary runs, and would
    leave theirs for those.
    """
    importlib.import_module("torch.compiler.config")
    torch.compiler.config.cache_key_tag += " twinrun: no cuDNN attention"


def start() -> None:
    try:
        native = Native(Kit(PyTorch(), _say).probe())
    except (BuildError, OSError) as error:
        _say(str(error))
        os._exit(2)  # The program might catch an exception, and then train unrecorded.
    process = Process(native)
    places.folder = process.folder
    writer = EventWriter(native)
    _callbacks.append(LineNamer(writer.name_line))
    hooks.add(EventWriter.name_line)
    native.start(_callbacks[0])
    follow_libraries(native)
    if native.changes_attention():
        _keep_compiled_graphs_apart()
    if native.is_portable():
        from twinrun.attach.portable_hooks import PortableHooks

        _callbacks.append(portable := PortableHooks(native))
        portable.install()
        # Autograd's thread for a GPU may still be freeing what a decomposition has made.
        atexit.register(_let_threads_finish)
    if is_tried("seed_global", "torch"):
        torch.manual_seed(0)
    if is_tried("deterministic_flag"):
        torch.use_deterministic_algorithms(True, warn_only=True)
    if os.environ.get("TWINRUN_JOURNAL"):
        _write_whole_lines()
        take_first_seeds()
        loop = Loop(native, process)
        Hooks(native, process, loop, writer).install()
        follow_events(loop)
        events.send_to(writer.write)
        os.register_at_fork(after_in_child=loop.steps.disable)
        atexit.register(_let_threads_finish)
        atexit.register(loop.steps.finish)
        if setting("WIDENS") or setting("GRAFT_PART"):
            from twinrun.attach.version_hooks import VersionHooks

            VersionHooks(native, loop).install()
