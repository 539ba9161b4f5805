"""Keeps the tensors that enter and leave each module, their gradients, and what is read out."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import torch
from torch import nn

from twinrun.probe.internals import children_of, is_plain
from twinrun.versions.grafts import Grafter
from twinrun.versions.grids import WHOLE, RowFinder, Rows, call_for, has_token_ids, main_input
from twinrun.versions.memory import geometry_of, memory_of
from twinrun.versions.shadows import overlaps_itself, set_shadow, shadow_of
from twinrun.versions.sketches import are_near, is_masked
from twinrun.versions.trace import GRADIENT_OF, NONE, Boundary, Kind, Site, Slot, Trace
from twinrun.versions.tracer import Tracer

_MOST_OUTPUTS = 4


@cache
def _parameter_names(forward: Callable[..., object]) -> tuple[str, ...]:
    try:
        return tuple(inspect.signature(forward).parameters)[1:]
    except (TypeError, ValueError):
        return ()


def _parts_of(output: object) -> Iterator[tuple[str, object]]:
    """One version may return a tensor where the other returns a tuple that begins with it."""
    if isinstance(output, Mapping):
        yield from ((str(key), value) for key, value in list(output.items())[:_MOST_OUTPUTS])
    elif isinstance(output, (tuple, list)):
        yield from ((str(at or ""), value) for at, value in enumerate(output[:_MOST_OUTPUTS]))
    else:
        yield "", output


def _has_rows(value: object) -> bool:
    return is_plain(value) and value.is_floating_point() and value.ndim > 0 and value.numel() > 0


@dataclass
class _Entry:
    """A call of a module that has not returned yet."""

    name: str
    repeat: int
    site: Site
    given: tuple[torch.Size, Rows] | None = None


class Boundaries:
    def __init__(
        self,
        trace: Trace,
        tracer: Tracer,
        grafter: Grafter | None,
        own_ops: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self.step = 0
        self.is_on = True
        self._trace = trace
        self._tracer = tracer
        self._grafter = grafter
        self._own_ops = own_ops
        self._entries: list[_Entry] = []
        self._finder: RowFinder | None = None
        self._repeats: Counter[str] = Counter()

    def enter(
        self, module: nn.Module, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> None:
        names = _parameter_names(type(module).forward)
        given = {
            names[at] if at < len(names) else str(at): each for at, each in enumerate(arguments)
        }
        given |= keywords
        site = self._tracer.site()
        tensor = main_input(given)
        if tensor is not None and self._begins_a_call(module, tensor):
            call = call_for(tensor, given, len(self._trace.calls), self.step, site)
            self._tracer.begin_call(call, tensor)
            self._finder = RowFinder(call)
            self._repeats.clear()
            if self._grafter:
                self._grafter.begin_call(call)
        if name not in self._trace.attributes:
            self._tracer.note_attributes(name, module)
        entry = _Entry(name, self._repeats[name], site)
        self._repeats[name] += 1
        self._entries.append(entry)
        self._tracer.modules.append(name)
        if self._finder and tensor is not None and _has_rows(tensor):
            rows = self._finder.rows_of(tensor)
            entry.given = tensor.shape, rows
            self._pass(Slot(name, Kind.INPUT, "", entry.repeat), tensor, rows, site)

    def leave(self, output: Any) -> Any:  # noqa: ANN401
        """Returns the output that the program is to go on with."""
        entry = self._entries[-1]
        replaced = {}
        for part, tensor in _parts_of(output) if self._finder else ():
            if self._finder and _has_rows(tensor):
                rows = self._finder.rows_of(tensor, entry.given)
                slot = Slot(entry.name, Kind.OUTPUT, part, entry.repeat)
                if (other := self._pass(slot, tensor, rows, entry.site)) is not tensor:
                    replaced[part] = other
        self._entries.pop()
        self._tracer.modules.pop()
        if not self._entries:
            self._tracer.call = self._finder = None
        if replaced and type(output) is tuple:
            return tuple(replaced.get(str(at or ""), each) for at, each in enumerate(output))
        return replaced.get("", output) if isinstance(output, torch.Tensor) else output

    def add_result(self, slot: Slot, tensor: torch.Tensor) -> None:
        """For a tensor that belongs to no call."""
        if is_plain(tensor) and tensor.numel() > 0 and not tensor.is_complex():
            self._keep(slot, NONE, tensor, WHOLE, self._tracer.site())

    def _begins_a_call(self, module: nn.Module, tensor: torch.Tensor) -> bool:
        """A decoder inside a model has tokens of its own. An embedding of positions has none."""
        call = self._tracer.call
        if call is None:
            return True
        is_a_stack = len(children_of(module)) > 2
        return has_token_ids(tensor) and is_a_stack and tensor.flatten().tolist() != call.tokens

    def _pass(self, slot: Slot, tensor: torch.Tensor, rows: Rows, site: Site) -> torch.Tensor:
        """Keeps and grafts one tensor of the forward, and waits for its gradient."""
        call = len(self._trace.calls) - 1
        boundary = self._keep(slot, call, tensor, rows, site)
        has_own_rows = not rows.is_shared and len(set(rows.cells)) == len(rows.cells)
        if tensor.grad_fn is not None and has_own_rows:
            of_gradient = slot._replace(kind=GRADIENT_OF[slot.kind])
            tensor.register_hook(partial(self._pass_gradient, of_gradient, call, rows, site))
        return self._graft(boundary, tensor, rows, may_replace=rows.is_shared)

    def _pass_gradient(
        self, slot: Slot, call: int, rows: Rows, site: Site, gradient: torch.Tensor | None
    ) -> torch.Tensor | None:
        if not self.is_on or gradient is None or not _has_rows(gradient) or gradient.requires_grad:
            return None
        with self._own_ops():
            boundary = self._keep(slot, call, gradient, rows, site)
            if self._grafter is None:
                return None
            # Autograd hands one gradient to both branches of a sum, so it is grafted in a copy.
            return self._graft(boundary, _copy_of(gradient), rows, may_replace=False)

    def _keep(
        self, slot: Slot, call: int, tensor: torch.Tensor, rows: Rows, site: Site
    ) -> Boundary:
        memory, values = memory_of(tensor), self._trace.values
        key = geometry_of(tensor), rows.way, len(rows.cells)
        if key not in memory.stored:
            matrix = rows.of(tensor.detach())
            shadow = shadow_of(tensor) if tensor.is_floating_point() else None
            errors = None
            if shadow is not None:
                moved = (rows.of(shadow) - matrix).nan_to_num(0, 0, 0)
                if (masked := is_masked(matrix)) is not None:
                    moved.masked_fill_(masked, 0)
                errors = values.store(moved.norm(dim=1))
            memory.stored[key] = values.store(matrix), errors
        boundary = Boundary(
            slot,
            call,
            self._trace.calls[call].step if call != NONE else self.step,
            site,
            memory.maker_of(tensor),
            rows.extent,
            rows.cells,
            *memory.stored[key],
            is_outermost=len(self._entries) == 1,
            has_picked_rows=rows.way == "picked",
        )
        self._trace.boundaries.append(boundary)
        if self._grafter is None and call != NONE and shadow_of(tensor) is not None:
            set_shadow(tensor, tensor.detach())  # Run B goes on from exactly these values.
        return boundary

    def _graft(
        self, boundary: Boundary, tensor: torch.Tensor, rows: Rows, *, may_replace: bool
    ) -> torch.Tensor:
        """It is done in place where that can be, so that the program's aliases stay aliases."""
        if not self._grafter or not (donated := self._grafter.values_for(boundary)):
            return tensor
        numbers, values = (each.to(tensor.device) for each in donated)
        if may_replace:
            own = rows.of(tensor.detach())[numbers]
            if boundary.slot.kind is Kind.INPUT or are_near(own, values, 1e-6):
                return tensor
            tensor = _copy_of(tensor, rows.arrange)
            rows = Rows(rows.extent, rows.cells)
        if overlaps_itself(tensor) or memory_of(tensor).weight is not None:
            return tensor
        for target in (tensor.data, shadow_of(tensor)):  # Autograd does not see a write to `data`.
            if target is not None:
                matrix = rows.of(target).index_put((numbers,), values.to(target.dtype))
                arranged = rows.arrange(target)
                arranged.copy_(matrix.view(arranged.shape))
        memory_of(tensor).stored.clear()
        return tensor


def _copy_of(
    tensor: torch.Tensor, arrange: Callable[[torch.Tensor], torch.Tensor] = lambda each: each
) -> torch.Tensor:
    copy, memory = arrange(tensor).clone(), memory_of(tensor)
    memory_of(copy).note_write(memory.maker_of(tensor))
    memory_of(copy).call = memory.call
    if (shadow := shadow_of(tensor)) is not None:
        set_shadow(copy, arrange(shadow))
    return copy
