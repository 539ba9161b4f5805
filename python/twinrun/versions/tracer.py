"""Notes each op with its line, its arguments and the ops that made its inputs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from twinrun.interpreter.places import Line, Owner, frames, hidden_frames, module_of, owner_of
from twinrun.interpreter.wrapping import ByIdentity
from twinrun.probe.internals import (
    backward_pass,
    is_plain,
    next_autograd_node,
    running_autograd_node,
)
from twinrun.versions.attention import ATTENTION, Attention, count_attended
from twinrun.versions.memory import geometry_of, memory_of
from twinrun.versions.schemas import Arguments, Schema, changed, tensors_of
from twinrun.versions.shadows import ShadowCall
from twinrun.versions.sketches import sketch_of
from twinrun.versions.trace import LINES_AROUND, NONE, Call, Op, Operand, Site, Trace, Weight

_MOST_USERS_LINES = 4
_MOST_ROWS_SKETCHED = 1 << 16
_MOST_WHOLE_NUMBERS = 16384
_LONGEST_LIST = 32
_WEIGHT_SAMPLE = 4096
# Before a model is called, larger tensors are weights, and their shadows would fill the memory.
_MOST_SHADOWED_IN_SET_UP = 1 << 20
_NOT_ARITHMETIC = ("layout", "device", "pin_memory", "memory_format", "non_blocking", "generator")


class Tracer:
    def __init__(self, trace: Trace, *, has_shadows: bool) -> None:
        self.modules: list[str] = []  # Those that are being called, outermost first.
        self.call: Call | None = None  # The one that is running.
        # Set while attention runs, since its backends use other ops and other constants.
        self.attention: Attention | None = None
        self._trace = trace
        self._has_shadows = has_shadows
        self._lines: dict[tuple[str, int], str] = {}
        self._sites: dict[Site, Site] = {}
        self._forward_ops: dict[int, Op] = {}  # Under the autograd node that each has made.
        self._set_at: ByIdentity[dict[str, Site]] = ByIdentity()
        self._reordered_rows: list[int] | None = None

    def site(self) -> Site:
        source, called = "", ""
        users_lines: list[tuple[str, str]] = []
        for frame in frames():
            owner = owner_of(frame.f_code.co_filename)
            if owner is Owner.USER or (owner is Owner.LIBRARY and not source):
                line = self._name(frame.f_code.co_filename, frame.f_lineno or 0)
                source = source or line
                if owner is Owner.USER and (not users_lines or users_lines[-1][0] != line):
                    users_lines.append((line, called))
                if len(users_lines) == _MOST_USERS_LINES:
                    break
            called = frame.f_code.co_name
        site = Site(self.modules[-1] if self.modules else "", source, tuple(users_lines))
        return self._sites.setdefault(site, site)

    def begin_call(self, call: Call, tokens: torch.Tensor) -> None:
        call.parents_rows, self._reordered_rows = self._reordered_rows, None
        memory_of(tokens).call = call.number
        self._trace.calls.append(call)
        self.call = call

    def note_weight(self, name: str, tensor: torch.Tensor) -> None:
        memory = memory_of(tensor)
        if memory.call != NONE and not tensor.requires_grad:
            return
        if memory.weight is None or memory.weight.writer != memory.writer:
            flat = tensor.detach().flatten()
            sample = flat[:: (len(flat) // _WEIGHT_SAMPLE) | 1].double()
            sums = (torch.linalg.vector_norm(flat.float(), order).item() for order in (1, 2))
            memory.weight = Weight(
                name,
                tuple(tensor.shape),
                tensor.dtype,
                self._trace.values.store(sample),
                (next(sums), next(sums)),
                memory.writer,
            )
        self._trace.weights[name] = memory.weight

    def before(
        self, function: Callable[..., Any], schema: Schema, arguments: Arguments
    ) -> Callable[[object], None]:
        """Returns what is to be called with the op's result."""
        op = self._describe(schema, arguments)
        inputs = [each for each in tensors_of(list(arguments.values())) if is_plain(each)]
        call = NONE if schema.reads_only_shapes else self._follow_calls(inputs, op)
        op.is_from_input = call != NONE
        self._note_reordering(schema, arguments, call)
        is_small = all(each.numel() <= _MOST_SHADOWED_IN_SET_UP for each in inputs)
        shadow = None
        if self._has_shadows and not schema.is_view and (self._trace.calls or is_small):
            shadow = ShadowCall(function, schema, arguments)

        def after(result: object) -> None:
            written = [arguments.get(name) for name in schema.written]
            results = list(tensors_of([result, *written]))
            if shadow:
                shadow.finish(results)
            if plain := [each for each in results if is_plain(each)]:
                self._add(op, schema, plain, call, has_shadow=shadow is not None)

        return after

    def _name(self, file: str, number: int) -> str:
        if (file, number) not in self._lines:
            self._lines[file, number] = str(Line(file, number))
            for line in Line(file, number).with_neighbours(LINES_AROUND):
                self._trace.source[str(line)] = line.text()
        return self._lines[file, number]

    def _describe(self, schema: Schema, arguments: Arguments) -> Op:
        node = running_autograd_node() if backward_pass() != -1 else None
        # With gradients on, a backward is running a checkpointed forward again.
        forward = None if node is None or torch.is_grad_enabled() else self._forward_ops.get(node)
        op = Op(
            name=schema.name,
            site=self._site_in_backward(forward) if forward else self.site(),
            is_backward=node is not None,
            is_view=schema.is_view or schema.name == "aten::_unsafe_view",
            is_random=schema.draws(arguments),
            operands=[],
            arguments={},
            call=self._running_call(forward, is_backward=node is not None),
        )
        if node is None:
            self._forward_ops.setdefault(next_autograd_node() - 1, op)
        for name, value in (schema.defaults | arguments).items():
            if tensors := list(tensors_of(value)):
                if not schema.reads_only_shapes:
                    op.operands += (self._operand(name, each) for each in tensors if is_plain(each))
            elif name not in _NOT_ARITHMETIC and _is_plain_value(value):
                op.arguments[name] = value
        if forward and forward.name == ATTENTION and not op.is_view:
            op.name, op.arguments = f"{ATTENTION}_backward", {}
        elif self.attention is not None and not op.is_view:
            op.name, op.arguments = ATTENTION, dict(self.attention.arguments)
            self._note_attended(op, self.attention.attended, self.attention.mask)
        elif (
            schema.name.endswith("_softmax")
            and "log" not in schema.name
            and is_plain(arguments["self"])
        ):
            self._note_attended(op, count_attended(arguments["self"], self.call), None)
        first = next(tensors_of(list(arguments.values())), None)
        if op.arguments.get("dim") is not None and first is not None:
            # Counted from the end, an axis has one number with and without a batch.
            op.arguments["dim"] = changed(
                op.arguments["dim"],
                lambda axis: axis - first.ndim if isinstance(axis, int) and axis >= 0 else axis,
            )
        return op

    def _site_in_backward(self, forward: Op) -> Site:
        """Only a backward that is written in Python, as in a `Function`, has lines of its own."""
        if any(module_of(frame) == "torch.autograd" for frame in hidden_frames()):
            return forward.site
        own = self.site()
        return own._replace(module=forward.site.module) if own.source else forward.site

    def _running_call(self, forward: Op | None, *, is_backward: bool) -> int:
        if forward:
            return forward.call
        if is_backward and self.modules:
            return len(self._trace.calls) - 1
        return self.call.number if self.call else NONE

    def _note_attended(
        self, op: Op, counts: torch.Tensor | None, mask: torch.Tensor | None
    ) -> None:
        if counts is not None:
            writer = NONE if mask is None else memory_of(mask).maker_of(mask)
            stored = self._trace.values.store(counts)
            op.attended = Operand("attended positions", writer, counts.dtype, None, stored)

    def note_attributes(self, name: str, module: object) -> None:
        sites = self._set_at.get(module) or {}
        self._trace.attributes[name] = {
            key: (value, sites.get(key))
            for key, value in zip(
                vars(module), map(_setting_in, vars(module).values()), strict=True
            )
            if not key.startswith("_") and _is_plain_value(value) and not _may_be_private(value)
        }

    def note_assignment(self, module: object, name: str, value: object) -> None:
        if not name.startswith("_") and _is_plain_value(value):
            if (sites := self._set_at.get(module)) is None:
                sites = self._set_at[module] = {}
            sites[name] = self.site()

    def _operand(self, name: str, tensor: torch.Tensor) -> Operand:
        memory = memory_of(tensor)
        numbers = None
        is_whole = not tensor.is_floating_point() and not tensor.is_complex()
        if is_whole and 0 < tensor.numel() <= _MOST_WHOLE_NUMBERS:
            numbers = self._trace.values.store(tensor)
        return Operand(name, memory.maker_of(tensor), tensor.dtype, memory.weight, numbers)

    def _follow_calls(self, inputs: list[torch.Tensor], op: Op) -> int:
        """Returns the call that the op's result flows from. Notes if that is an earlier one."""
        latest = NONE
        for tensor in inputs:
            earlier = memory_of(tensor).call
            latest = max(latest, earlier)
            if self.call and earlier < self.call.number and tensor.is_floating_point():
                self.call.parent = max(self.call.parent, earlier)
        return self.call.number if self.call and latest != NONE and not op.is_backward else latest

    def _note_reordering(self, schema: Schema, arguments: Arguments, call: int) -> None:
        is_between_calls = self.call is None and call != NONE
        if is_between_calls and schema.name == "aten::index_select" and arguments["dim"] == 0:
            cache = arguments["self"]
            if cache.is_floating_point() and len(cache) == self._trace.calls[call].rows:
                self._reordered_rows = arguments["index"].flatten().tolist()

    def _add(
        self, op: Op, schema: Schema, results: list[torch.Tensor], call: int, *, has_shadow: bool
    ) -> None:
        number, first = len(self._trace.ops), results[0]
        if schema.is_view and not op.is_from_input and self._trace.calls and self.call:
            return  # Such as a weight's transpose, which is followed to the weight itself.
        op.dtype, op.shape = first.dtype, tuple(first.shape)
        is_one_piece = schema.is_view and len(results) > 1  # It says nothing of the other pieces.
        if (
            first.is_floating_point()
            and first.numel() > 0
            and not (schema.allocates or is_one_piece)
        ):
            rows = first.reshape(-1, first.shape[-1] if first.ndim else 1)
            op.sketch = self._trace.values.store(sketch_of(rows[:_MOST_ROWS_SKETCHED]))
        self._trace.ops.append(op)
        for result in results:
            memory = memory_of(result)
            if schema.is_view:
                if op.operands and result.shape != self._shape_of(op.operands[0]):
                    memory.views[geometry_of(result)] = number
                continue
            memory.note_write(number)
            memory.call = max(memory.call, call)
            memory.weight = memory.weight if call == NONE else None  # A buffer may be a cache.
            memory.shadow = memory.shadow if has_shadow else None

    def _shape_of(self, operand: Operand) -> tuple[int, ...] | None:
        return self._trace.ops[operand.writer].shape if operand.writer != NONE else None


def _setting_in(attribute: object) -> object:
    """A layer with adapters keeps each setting in a dict, under the adapters' names.

    Text is not taken from a dict, since only its key would show that it is a secret.
    """
    if type(attribute) is not dict or len(attribute) > _LONGEST_LIST:
        return attribute
    values = [each for each in attribute.values() if isinstance(each, (int, float))]
    return values[0] if len(values) == 1 else values


def _is_plain_value(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return len(value) <= _LONGEST_LIST and all(map(_is_plain_value, value))
    return value is None or type(value) in (bool, int, float, str, torch.dtype)


def _may_be_private(value: object) -> bool:
    """A setting's text is a word such as "reflect". Other text may be a path or a key."""
    if isinstance(value, (list, tuple)):
        return any(map(_may_be_private, value))
    return isinstance(value, str) and not value.replace("_", "").isalpha()
