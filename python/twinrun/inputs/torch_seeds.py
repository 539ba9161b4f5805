"""Follows the seeding of PyTorch's generators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch

from twinrun.inputs.generator_states import follow_states
from twinrun.inputs.seeds import note_seeding, take_entropy
from twinrun.inputs.sources import Source
from twinrun.inputs.tape import tape
from twinrun.interpreter.places import Place, here, hidden_frames, module_of
from twinrun.interpreter.wrapping import Function
from twinrun.probe.events import events
from twinrun.probe.internals import address_of_generator, when_cuda_starts
from twinrun.probe.variation import is_tried_at, shifted

_set_seed = torch.Generator.manual_seed  # As it is before it is wrapped.


def take_first_seeds() -> None:
    """PyTorch starts each of its global generators with entropy, a GPU's once CUDA starts."""

    def take(generators: Sequence[torch.Generator]) -> None:
        for generator in generators:
            entropy = generator.initial_seed()
            if (
                taken := tape.take(Source("never_seeded", "", Place(), "torch"), entropy)
            ) != entropy:
                _set_seed(generator, taken)

    if tape.is_on:
        take([torch.default_generator])
        when_cuda_starts(lambda: take(torch.cuda.default_generators))


def follow_torch_states() -> None:
    methods = ("get_state", "set_state")
    follow_states(torch.Generator, methods, "torch", lambda each: bool(_module_of_generator(each)))


class TorchSeeds:
    def __init__(self) -> None:
        self._deferred: tuple[Place, str] | None = None

    def watch_manual_seed(self, original: Function) -> Function:
        def manual_seed(generator: torch.Generator, seed: Any) -> object:  # noqa: ANN401
            place, call = self._deferred or _place_and_call()
            seed = 0 if is_tried_at("seed", place) else shifted(seed)
            result = original(generator, seed)
            _note(generator, None if call == "seed" and seed else seed, place, call)
            return result

        return manual_seed

    def watch_seed(self, original: Function) -> Function:
        def seed(generator: torch.Generator) -> object:
            place = here()
            if is_tried_at("seed", place):
                return generator.manual_seed(0).initial_seed()
            entropy = original(generator)
            taken = take_entropy(entropy, place, "seed", _module_of_generator(generator))
            if taken != entropy:
                _set_seed(generator, taken)
            _note(generator, None, place, "seed")
            return taken

        return seed

    def defer(self, original: Function, work: Callable[[], None], **keywords: object) -> None:
        """PyTorch seeds a GPU only when CUDA starts. This remembers the line that asked for it."""
        asked = _place_and_call()

        def work_as_asked() -> None:
            self._deferred = asked
            try:
                work()
            finally:
                self._deferred = None

        original(work_as_asked, **keywords)


def _place_and_call() -> tuple[Place, str]:
    """Tells `torch.seed` from `manual_seed`: it passes its random seed to `manual_seed` too."""
    callers = {(module_of(frame), frame.f_code.co_name) for frame in hidden_frames()}
    return here(), "seed" if ("torch.random", "seed") in callers else "manual_seed"


def _module_of_generator(generator: object) -> str:
    is_global = generator is torch.default_generator or generator in torch.cuda.default_generators
    return "torch" if is_global else ""


def _note(generator: torch.Generator, seed: object, place: Place, call: str) -> None:
    if not events.worker:
        address, module = address_of_generator(generator), _module_of_generator(generator)
        note_seeding(seed, place, call, "", address, module=module)
    elif generator is torch.default_generator:
        note_seeding(seed, place, call, "torch", 0)
