"""Records each launch of a kernel that Inductor has generated, with the lines fused into it.

It reads only what Inductor keeps with a graph, so it also works for graphs from its cache.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from twinrun.interpreter.places import Line, Place, place_of
from twinrun.probe.event_writer import EventWriter
from twinrun.probe.events import Event, Kind, digest, events
from twinrun.probe.internals import generated_module

_DEFINITION = re.compile(
    r"^(\w+) = async_compile\.(?:cpp_pybinding|triton)\((.*?)^'''", re.S | re.M
)
_LAUNCH = re.compile(r"^\s+(?:\w+ = )?(extern_kernels|torch\.ops|cpp_\w+|triton_\w+)[.(]")
# A template, as for FlexAttention or a matrix product, names its inputs arg_Q or arg_A.
_POINTER = re.compile(r"\b(?:(?:in|out|in_out|ws)_ptr\d*|arg_[A-Z]\w*)\b")
_FRAME = re.compile(r'File "(.+)", line (\d+), in .*\n *(.*)')
_SCATTERS = re.compile(r"aten\.\w*(?:index_put|index_add|scatter_add|scatter_reduce)")
_SUMS = re.compile(r"aten\.(?:sum|mean|var|cumsum|prod)")
_MOST_LINES = 8


def _where_it_is_now(file: str, number: int, text: str) -> Line:
    """Finds a line by its text: a cached graph has the line numbers of an earlier program."""
    loaded = (vars(module).get("__file__") for module in list(sys.modules.values()) if module)
    namesakes = [each for each in loaded if each and each.endswith(f"/{Path(file).name}")]
    for candidate in [file] if file in namesakes or not namesakes else namesakes:
        for shift in sorted(range(-200, 200), key=abs):
            if text and (line := Line(candidate, number + shift)).text().strip() == text:
                return line
    return Line("", 0)


def _frames_in(trace: str) -> list[tuple[str, int, str]]:
    return [(file, int(line), text.strip()) for file, line, text in _FRAME.findall(trace)][::-1]


def _code_that(ops: re.Pattern[str], listing: str) -> set[str]:
    """The source text of each line in a graph's listing that has one of these ops."""
    parts = re.findall(r"# File: .* code: (.*)\n((?:(?! *# File: ).*\n)*)", listing)
    return {text.strip() for text, nodes in parts if ops.search(nodes)}


class _Launches:
    """What is known of the launches in one graph's code."""

    def __init__(self, graph: Any) -> None:  # noqa: ANN401
        self.sources = dict(_DEFINITION.findall(graph.source_code))
        self._scattering = _code_that(_SCATTERS, graph.inductor_post_grad_graph_str)
        self._summing = _code_that(_SUMS, graph.inductor_post_grad_graph_str)
        self._traces = graph.cache_linemap or []
        self._lines = graph.source_code.splitlines()
        self._events: dict[int, Event] = {}

    def event_at(self, line: int, name: str, kernel: object) -> Event:
        if line not in self._events:
            source = self.sources[name]
            is_atomic = "atomic_add" in source
            places = list(dict.fromkeys(self._places_fused_at(line, is_atomic)))
            tuned = [str(launcher.config) for launcher in getattr(kernel, "launchers", ())]
            values = [
                ("adds atomically", str(is_atomic)),
                ("code", f"{digest(re.sub(r'#.*', '', source)):08x}"),
                *(("configuration", each) for each in tuned[:1]),
                *(("line", str(each.users_line)) for each in places[:_MOST_LINES]),
            ]
            place = places[0] if places else Place()
            self._events[line] = Event(Kind.KERNEL, place, "", name, values)
        return self._events[line]

    def _places_fused_at(self, line: int, is_atomic: bool) -> Iterator[Place]:
        """The lines fused into one launch, from Inductor's call stacks. Sums come first."""
        launches = (at for at in range(line - 1, 0, -1) if _LAUNCH.match(self._lines[at - 1]))
        previous = next(launches, 0)
        stacks = [_frames_in(trace or "") for at, trace in self._traces if previous < at <= line]
        adding = self._scattering if is_atomic else self._summing
        for stack in sorted(stacks, key=lambda each: adding.isdisjoint(text for *_, text in each)):
            if (place := place_of(_where_it_is_now(*frame) for frame in stack)).source:
                yield place


class _WatchedKernel:
    def __init__(self, name: str, kernel: Any, launches: _Launches, writer: EventWriter) -> None:  # noqa: ANN401
        self._name = name
        self._kernel = kernel
        self._launches = launches
        self._writer = writer
        self._pointers = list(dict.fromkeys(_POINTER.findall(launches.sources[name])))

    def __call__(self, *arguments: object) -> object:
        result = self._kernel(*arguments)
        self._note(sys._getframe(1).f_lineno, arguments)
        return result

    def run(self, *arguments: object, **keywords: object) -> object:
        """A Triton kernel is launched like this."""
        result = self._kernel.run(*arguments, **keywords)
        self._note(sys._getframe(1).f_lineno, arguments)
        return result

    def __getattr__(self, name: str) -> object:
        return getattr(self._kernel, name)

    def _note(self, line: int, arguments: tuple[object, ...]) -> None:
        tensors = [each for each in arguments if isinstance(each, torch.Tensor)]
        if events.is_on and not events.is_muted:
            named = list(zip(self._pointers, tensors, strict=False))
            self._writer.write(
                self._launches.event_at(line, self._name, self._kernel),
                read=[tensor for name, tensor in named if name.startswith(("in_ptr", "arg_"))],
                written=[tensor for name, tensor in named if "out_ptr" in name],
            )


def watch_kernels(graph: Any, writer: EventWriter) -> None:  # noqa: ANN401
    """Call this before each run of the graph. Under CUDA graphs, a replay launches nothing."""
    module = generated_module(graph)
    if module is None or graph.fx_kwargs.get("cudagraphs") or hasattr(module, "twinrun_launches"):
        return
    launches = vars(module)["twinrun_launches"] = _Launches(graph)
    for name in launches.sources:
        vars(module)[name] = _WatchedKernel(name, vars(module)[name], launches, writer)
