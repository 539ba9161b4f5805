"""The C++ probe, as core/probe/python/entry_points.cpp offers it."""

from __future__ import annotations

import ctypes
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from ctypes import c_bool, c_char_p, c_int, c_int32, c_size_t, c_uint8, c_uint64, py_object
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

import torch

from twinrun.probe.internals import address_of
from twinrun.probe.tensors import plain_parts


class Scope(IntEnum):
    LAYER = 0
    LAYER_WITHOUT_GRAD = 1
    RECOMPUTATION = 2
    OPTIMIZER = 3
    CLOSURE = 4
    WRAPPER = 5


class Role(IntEnum):
    PARAMETER = 3
    GRADIENT = 4
    BUFFER = 5
    OPTIMIZER_STATE = 6


NO_NAME = 0
NO_RANK = -1

# Takes a code object and a line number in it.
LineNamer = ctypes.PYFUNCTYPE(c_uint64, py_object, c_int)
# Takes the name of an op, and whether its own function has declined the call.
DecompositionFinder = ctypes.CFUNCTYPE(None, c_char_p, c_bool)


def words(numbers: Iterable[int]) -> tuple[bytes, int]:
    """Packs numbers into the pointer and the count that the probe takes for a list."""
    packed = array("Q", numbers)
    return packed.tobytes(), len(packed)


def addresses(tensors: Iterable[torch.Tensor]) -> tuple[bytes, int]:
    return words([address_of(part) for tensor in tensors for _, part in plain_parts(tensor)])


class Native:
    def __init__(self, library: Path) -> None:
        # PyDLL holds Python's lock during a call, which PyTorch needs for reference counting.
        loaded = ctypes.PyDLL(str(library))

        def function(name: str, *arguments: type, result: type | None = None) -> Callable[..., Any]:
            found = loaded[f"twinrun_{name}"]
            found.argtypes = arguments
            found.restype = result
            return found

        a_list = (c_char_p, c_size_t)
        self.start = function("start", LineNamer)
        self.open = function("open", c_char_p, c_int32, c_int32, c_int32, c_bool)
        self.enter = function("enter", c_uint64, c_uint8)
        self.leave = function("leave", *a_list)
        self.leave_with_one = function("leave_with_one", c_uint64)
        self.add_loss = function("add_loss", c_uint64)
        self.add_batch = function("add_batch", *a_list)
        self.add_read_out = function("add_read_out", c_uint64, *a_list)
        self.add_inherited_file = function("add_inherited_file", c_uint64)
        self.add_event = function("add_event", *a_list, *a_list, *a_list)
        self.add_source_line = function("add_source_line", c_uint64, c_uint64)
        self.find_state = function("find_state", *a_list)
        self.add_gradients = function("add_gradients", *a_list)
        self.mark_possible_end = function("mark_possible_end", *a_list)
        self.cut_at_mark = function("cut_at_mark")
        self.begin_training = function("begin_training")
        self.train_on_this_thread = function("train_on_this_thread")
        self.add_note = function("add_note", c_uint64)
        self.begin_compiled = function("begin_compiled", *a_list, *a_list)
        self.begin_triton_kernel = function("begin_triton_kernel", c_uint64, *a_list, c_char_p)
        self.end_opaque_op = function("end_opaque_op", *a_list, c_bool)
        self.begin_capture = function("begin_capture", result=c_bool)
        self.end_capture = function("end_capture", c_uint64)
        self.begin_replay = function("begin_replay", c_uint64)
        self.end_replay = function("end_replay", c_uint64)
        self.forget_graph = function("forget_graph", c_uint64)
        self.pause_recording = function("pause_recording", c_bool)
        self.changes_attention = function("changes_attention", result=c_bool)
        self.is_portable = function("is_portable", result=c_bool)
        self.find_decompositions_with = function("find_decompositions_with", DecompositionFinder)
        self.report_unportable = function("report_unportable", c_uint64)
        self.tap_new_ops = function("tap_new_ops")
        self.finish = function("finish", *a_list)
        self.disable = function("disable")
        self.report_unrecorded_process = function("report_unrecorded_process")
        self.end_step = function("end_step", *a_list, c_uint64, c_uint64, result=c_bool)
        self.wants_layers = function("wants_layers", result=c_bool)
        self.has_ops = function("has_ops", result=c_bool)
        add_name = function("add_name", c_char_p, result=c_uint64)
        # Returns the number by which the probe knows a text.
        self.name: Callable[[str], int] = cache(
            lambda text: add_name(text.encode(errors="replace"))
        )

    @contextmanager
    def unrecorded(self) -> Iterator[None]:
        self.pause_recording(True)
        try:
            yield
        finally:
            self.pause_recording(False)
