"""Follows CUDA graphs. A capture runs nothing; each replay counts as running all captured ops."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable
from typing import Any

import torch

from twinrun.interpreter.wrapping import Function
from twinrun.loop.loop import CapturedTurn, Loop
from twinrun.probe.native import Native


def warm_up_from_zeros(make_graphed: Function, *arguments: object, **keywords: object) -> object:
    """make_graphed_callables warms backward up on uninitialised gradients, and drops the results.

    Those would differ between any two runs, so they are zeroed. No result that is kept changes.
    """
    grad = torch.autograd.grad

    def grad_of_zeros(*given: object, **options: Any) -> object:  # noqa: ANN401
        is_warm_up = sys._getframe(1).f_globals is vars(torch.cuda.graphs)
        if is_warm_up and not torch.cuda.is_current_stream_capturing():
            for gradient in options.get("grad_outputs") or ():
                gradient.zero_()
        return grad(*given, **options)

    torch.autograd.grad = grad_of_zeros
    try:
        return make_graphed(*arguments, **keywords)
    finally:
        torch.autograd.grad = grad


class CudaGraphs:
    def __init__(self, native: Native, loop: Loop) -> None:
        self._native = native
        self._loop = loop
        self._turns: dict[int, CapturedTurn] = {}
        # For each capture under way, the function to call when it ends.
        self._endings: dict[int, Callable[[], None]] = {}

    def begin_capture(
        self, original: Function, graph: object, *arguments: object, **keywords: object
    ) -> None:
        # PyTorch runs ops of its own here and in a replay, to pass on the generators' state.
        with self._native.unrecorded():
            original(graph, *arguments, **keywords)
        if not self._loop.steps.is_on:
            return
        key = id(graph)
        if self._native.begin_capture():
            self._loop.begin_capture()
            self._endings[key] = lambda: self._keep(key)
            weakref.finalize(graph, self._forget, key).atexit = False
        else:
            was_paused, self._loop.is_paused = self._loop.is_paused, True
            self._endings[key] = lambda: setattr(self._loop, "is_paused", was_paused)

    def end_capture(self, original: Function, graph: object) -> None:
        try:
            with self._native.unrecorded():
                original(graph)
        finally:
            self._endings.pop(id(graph), lambda: None)()

    def replay(self, original: Function, graph: object) -> None:
        turn = self._turns.get(id(graph), CapturedTurn())
        self._loop.before_replay(turn)
        if not self._loop.steps.is_on:
            original(graph)
            return
        self._native.begin_replay(id(graph))
        with self._native.unrecorded():
            original(graph)
        self._native.end_replay(id(graph))
        self._loop.after_replay(turn)

    def _keep(self, key: int) -> None:
        self._turns[key] = self._loop.end_capture()
        self._native.end_capture(key)

    def _forget(self, key: int) -> None:
        if self._turns.pop(key, None) is not None and self._loop.steps.is_on:
            self._native.forget_graph(key)
