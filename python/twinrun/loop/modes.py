"""Follows what changes the way in which a model runs: eval(), autocast, recomputation and DDP."""

from __future__ import annotations

import sys
from typing import Any

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from twinrun.interpreter.places import Place, here
from twinrun.interpreter.wrapping import ByIdentity, Function
from twinrun.probe.events import Event, Kind, events, plain_values

_DDP_SETTINGS = ("find_unused_parameters", "gradient_as_bucket_view", "static_graph")


def _is_in_autocast() -> bool:
    depth: int = torch.autocast_increment_nesting() - 1
    torch.autocast_decrement_nesting()
    return depth > 0


class Modes:
    def __init__(self) -> None:
        self._set_at = ByIdentity[Place]()
        self._last_autocast: dict[Place, Event] = {}
        # The outermost autocast's line, and how many steps have ended inside it.
        self._outermost_autocast = Place()
        self._steps_in_autocast = 0
        self._has_stale_casts = False

    def train(self, original: Function, module: nn.Module, mode: bool = True) -> object:
        if getattr(module, "training", mode) != mode:
            self._set_at[module] = here()
        return original(module, mode)

    def note_mode(self, module: nn.Module, name: str) -> None:
        """Call this when a module runs in another mode (train or eval) than in its last call."""
        mode = "train" if module.training else "eval"
        place = self._set_at.get(module) or Place()
        events.add(Event(Kind.MODE, place, name, mode, [("mode", mode)]))

    def enter_autocast(self, original: Function, context: Any) -> object:  # noqa: ANN401
        place = here()
        if not _is_in_autocast():
            self._outermost_autocast, self._steps_in_autocast = place, 0
        result = original(context)
        is_on = torch.is_autocast_enabled(context.device)
        values = [("autocast", str(torch.get_autocast_dtype(context.device)) if is_on else "off")]
        event = Event(Kind.AUTOCAST, place, place, "autocast", values)
        if self._last_autocast.get(place) != event:
            self._last_autocast[place] = event
            events.add(event)
        return result

    def end_training_step(self) -> None:
        """Notes an autocast that stays open across steps, and so reuses old casts of weights."""
        is_open = _is_in_autocast() and torch.is_autocast_cache_enabled()
        has_stale_casts = is_open and self._steps_in_autocast > 0
        self._steps_in_autocast += 1
        if has_stale_casts != self._has_stale_casts:
            self._has_stale_casts = has_stale_casts
            values = plain_values({"open across steps": has_stale_casts})
            events.add(Event(Kind.OPEN_AUTOCAST, self._outermost_autocast, "", "autocast", values))


def begin_checkpoint(original: Function, /, *given: object, **keywords: object) -> object:
    """Wraps a helper of `checkpoint`, since torch.compile recognises `checkpoint` by identity."""
    if sys._getframe(2).f_locals.get("preserve_rng_state") is False:
        values = plain_values({"preserve_rng_state": False})
        events.add(Event(Kind.RECOMPUTATION, here(), "", "checkpoint", values))
    return original(*given, **keywords)


def make_data_parallel(
    original: Function, model: DistributedDataParallel, /, *given: object, **keywords: object
) -> None:
    original(model, *given, **keywords)
    settings = {name: getattr(model, name, None) for name in _DDP_SETTINGS}
    values = plain_values({"bucket_cap_mb": round(model.bucket_bytes_cap / 2**20, 4)} | settings)
    events.add(Event(Kind.DATA_PARALLEL, here(), "", "DistributedDataParallel", values))
