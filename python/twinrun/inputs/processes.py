"""Tells a process that `multiprocessing` starts which seeds its parent had set."""

from __future__ import annotations

import sys
from typing import Any

from twinrun.inputs.seeds import global_seeds
from twinrun.inputs.sources import caller_of_hook
from twinrun.interpreter.imports import after_import
from twinrun.interpreter.places import Line, Place, here
from twinrun.interpreter.wrapping import Function, wrap_method
from twinrun.probe.events import Event, Kind, events

_LAUNCHERS = ("multiprocessing", "torch.multiprocessing", "concurrent.futures")
_NOTE = "_twinrun_launch"


def _watch_start(original: Function) -> Function:
    def start(process: Any) -> None:  # noqa: ANN401
        if caller_of_hook(_LAUNCHERS):
            # The object is pickled for the child, which need not be able to import twinrun.
            lines = [line and tuple(line) for line in here()]
            setattr(process, _NOTE, (lines, list(global_seeds.items())))
        original(process)

    return start


def _watch_bootstrap(original: Function) -> Function:
    def bootstrap(process: object, *arguments: object, **keywords: object) -> object:
        if note := getattr(process, _NOTE, None):
            lines, seeds = note
            place = Place(*(line and Line(*line) for line in lines))
            events.add(Event(Kind.LAUNCH, place, values=seeds))
        return original(process, *arguments, **keywords)

    return bootstrap


def _follow() -> None:
    process = sys.modules["multiprocessing.process"].BaseProcess
    wrap_method(process, "start", _watch_start)
    wrap_method(process, "_bootstrap", _watch_bootstrap)


def follow_processes() -> None:
    after_import("multiprocessing.process", _follow)
