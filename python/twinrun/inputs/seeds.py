"""Follows where each random generator is seeded, and which lines draw from Python's and NumPy's.

Draws from PyTorch's generators are ops, and are recorded as such.
"""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from types import FrameType, MethodType, ModuleType
from typing import Any, NamedTuple

from twinrun.inputs.generator_states import follow_states
from twinrun.inputs.generators import numpy_state, python_state
from twinrun.inputs.seed_parameters import call_that_takes_a_seed
from twinrun.inputs.sources import MOST_VALUES_OF_A_CALL, Source, caller_of_hook, source_at
from twinrun.inputs.tape import tape
from twinrun.interpreter.imports import after_import
from twinrun.interpreter.places import Place, here, hidden_frames, is_housekeeping, module_of
from twinrun.interpreter.wrapping import Function, wrap_method
from twinrun.probe.events import Event, Kind, digest, events, plain_values
from twinrun.probe.variation import is_tried, is_tried_at, shifted

# After this many draws in a step, only the first draw from each generator is recorded.
_MOST_DRAWS_LOOKED_AT = 64
_NUMPY_MAKERS = re.compile(r"default_rng|RandomState|SeedSequence|PCG64\w*|MT19937|Philox|SFC64")
_NUMPY_NON_DRAWS = {"get_state", "seed", "set_state", "spawn"}
_DRAWING_HELPERS = ("random", "torch.utils.data")
_SEEDERS = ("random", "torch.random")
_WEIGHT_OF_A_STATE = 10

# For the module of each global generator that has been given a seed, the line that gave it.
global_seeds: dict[str, str] = {}
_generators_made: Counter[Place] = Counter()


def note_seeding(
    seed: object, place: Place, call: str, subject: str | Place, address: int, *, module: str = ""
) -> None:
    """`seed` is None if it comes from the operating system. `address` is a PyTorch generator's.

    `module` is given for a global generator.
    """
    if hasattr(seed, "__index__") and not getattr(seed, "ndim", 0):
        seed = int(seed)
    if seed is None:
        values = [("takes a seed by", way)] if (way := call_that_takes_a_seed()) else []
    else:
        values = [*plain_values({"seed": seed})] or [("seed", repr(seed)[:60])]  # type: ignore[list-item]
        if module and place.users_line:
            global_seeds[module] = str(place.users_line)
    generator, is_own = events.worker or address, 0 if module else digest("own")
    events.add(Event(Kind.SEEDING, place, subject, call, values, generator, is_own))


def take_entropy(entropy: int, place: Place, call: str, module: str = "") -> int:
    """For a generator that the program has given no seed."""
    if not tape.is_on or not all(module_of(each).startswith(_SEEDERS) for each in hidden_frames()):
        return entropy
    _generators_made[place] += 1
    if _generators_made[place] > MOST_VALUES_OF_A_CALL:  # A data set may make one for each sample.
        return entropy
    return tape.take(Source("no_seed", call, place, module, call_that_takes_a_seed()), entropy)


class _Unseeded(NamedTuple):
    """A global generator that has no seed."""

    module: str
    get_state: Callable[[], Any]
    set_state: Callable[[Any], None]


class _Draws:
    """Reports the first draw that each line makes from each generator in a step."""

    def __init__(self) -> None:
        self._looks_left = _MOST_DRAWS_LOOKED_AT
        self._generators: set[int] = set()
        self._lines: set[tuple[str | Place, Place]] = set()
        self.unseeded: dict[int, _Unseeded] = {}
        self._last_caller: tuple[object, ...] = ()
        events.on_renewal.append(self.renew)

    def renew(self) -> None:
        self._looks_left = _MOST_DRAWS_LOOKED_AT
        self.forget()

    def forget(self) -> None:
        """Call this after a seeding, since a new generator may have the address of an old one."""
        self._generators.clear()
        self._lines.clear()

    def follow(
        self,
        kind: type,
        name: str,
        describe: Callable[[Any], tuple[str | Place, Callable[[], int]]],
    ) -> None:
        """`describe` gives a generator's subject, and a function that hashes its state."""

        def watch(original: Function) -> Function:
            def draw(generator: object, /, *arguments: object, **keywords: object) -> object:
                if self.unseeded and (unseeded := self.unseeded.get(id(generator))):
                    self._take_state(unseeded, caller_of_hook(_DRAWING_HELPERS), name)
                if self._looks_left > 0 or id(generator) not in self._generators:
                    self._looks_left -= 1
                    self._generators.add(id(generator))
                    self._note(name, *describe(generator))
                return original(generator, *arguments, **keywords)

            return draw

        wrap_method(kind, name, watch)

    def _take_state(self, unseeded: _Unseeded, caller: FrameType | None, method: str) -> None:
        """Many lines share a global generator. Each has the state that it finds as its own input.

        So a trial can tell the draw that matters from one that only names the run.
        """
        this = (unseeded.module, caller.f_code, caller.f_lasti) if caller else self._last_caller
        if this != self._last_caller:
            self._last_caller = this
            if source := source_at(caller, "never_seeded", method, _WEIGHT_OF_A_STATE):
                state = unseeded.get_state()
                taken = tape.take(source._replace(generator=unseeded.module), state)
                if taken is not state and taken is not None:
                    unseeded.set_state(taken)

    def watch_unseeded(self, generator: object, unseeded: _Unseeded) -> None:
        if tape.is_on:
            self.unseeded[id(generator)] = unseeded
            self._last_caller = ()

    def _note(self, method: str, subject: str | Place, state: Callable[[], int]) -> None:
        place = here()
        subject = subject if subject != Place() else place
        if (subject, place) in self._lines or not events.has_room_for(Kind.DRAW, subject):
            return
        self._lines.add((subject, place))
        if not is_housekeeping(_DRAWING_HELPERS):
            inner = [each.f_code.co_name for each in hidden_frames() if module_of(each) == "random"]
            call = inner[-1] if inner else method
            events.add(Event(Kind.DRAW, place, subject, call, (), events.worker, state()))


def _rebind(generator: object, *modules: ModuleType) -> None:
    """Functions such as `random.random` are methods that were bound before they were wrapped."""
    for module in modules:
        for name, value in list(vars(module).items()):
            if getattr(value, "__self__", None) is generator:
                method = getattr(generator, value.__name__)
                if isinstance(method, MethodType):
                    setattr(module, name, method)


def _fresh_entropy() -> int:
    return int.from_bytes(os.urandom(32), "little")


def _follow_python(draws: _Draws) -> None:
    random = sys.modules["random"]
    shared = random.random.__self__
    subjects: dict[int, str | Place] = {id(shared): "random"}

    def watch_seed(original: Function) -> Function:
        def seed(generator: object, a: object = None, version: int = 2) -> None:
            place = here()
            a = 0 if is_tried_at("seed", place) else shifted(a)
            is_new = sys._getframe(1).f_code.co_name == "__init__"
            call = "random.Random" if is_new else "random.seed" if generator is shared else "seed"
            module = "random" if generator is shared else ""
            if a is None:
                original(generator, take_entropy(_fresh_entropy(), place, call, module))
            else:
                original(generator, a, version)
            if is_new or id(generator) not in subjects:
                subjects[id(generator)] = place
            note_seeding(a, place, call, subjects[id(generator)], 0, module=module)
            draws.unseeded.pop(id(generator), None)
            draws.forget()

        return seed

    def describe(generator: object) -> tuple[str | Place, Callable[[], int]]:
        return subjects.get(id(generator), Place()), lambda: python_state(generator)

    if is_tried("seed_global", "random"):
        random.seed(0)
    unseeded = _Unseeded("random", shared.getstate, shared.setstate)
    draws.watch_unseeded(shared, unseeded)
    # Python gives this generator new entropy in a forked child.
    os.register_at_fork(after_in_child=lambda: draws.watch_unseeded(shared, unseeded))
    wrap_method(random.Random, "seed", watch_seed)
    follow_states(random.Random, ("getstate", "setstate"), "random", lambda each: each is shared)
    for primitive in ("random", "getrandbits"):  # Every other method draws through these.
        draws.follow(random.Random, primitive, describe)
    _rebind(shared, random)


def _unseeded_numpy(shared: Any) -> _Unseeded:  # noqa: ANN401
    get_state, set_state, bits = shared.get_state, shared.set_state, shared._bit_generator

    def get_plain_state() -> tuple[object, ...] | None:
        if shared._bit_generator is not bits:
            return None  # The program has put in one of its own, whose seed is followed.
        name, words, *rest = get_state()
        return name, words.tolist(), *rest

    return _Unseeded("numpy.random", get_plain_state, set_state)


def _follow_numpy(draws: _Draws) -> None:
    random = sys.modules["numpy.random"]
    shared = random.mtrand._rand
    # Keyed by the id of a bit generator's seed sequence, or by its own id if it has none.
    subjects: dict[int, str | Place] = {}

    def subject_of(bits: Any) -> str | Place:  # noqa: ANN401
        if bits is shared._bit_generator:
            return "numpy.random"
        return subjects.get(id(bits._seed_seq or bits), Place())

    def maker_at(place: Place) -> str:
        named = _NUMPY_MAKERS.search(place.source.text() if place.source else "")
        return named[0] if named else "seed"

    def watch_sequence(original: Function) -> Function:
        def generate_state(sequence: Any, *arguments: object, **keywords: object) -> object:  # noqa: ANN401
            subjects[id(sequence)] = place = here()
            entropy = 0 if is_tried_at("seed", place) else shifted(sequence.entropy)
            # Given no seed, NumPy takes 128 bits from the operating system.
            is_entropy = isinstance(entropy, int) and entropy >> 96
            if is_entropy:
                entropy = take_entropy(entropy, place, maker_at(place))
            if entropy is not sequence.entropy:
                sequence = random.SeedSequence(
                    entropy, spawn_key=sequence.spawn_key, pool_size=sequence.pool_size
                )
            note_seeding(None if is_entropy else entropy, place, maker_at(place), place, 0)
            draws.forget()
            return original(sequence, *arguments, **keywords)

        return generate_state

    def watch_legacy_seed(original: Function) -> Function:
        def seed_legacy(bits: object, seed: object) -> None:
            place = here()
            seed = 0 if is_tried_at("seed", place) else shifted(seed)
            subjects[id(bits)] = subject = subject_of(bits)
            original(bits, seed)
            if subject == "numpy.random":
                note_seeding(seed, place, "numpy.random.seed", subject, 0, module="numpy.random")
                draws.unseeded.pop(id(shared), None)
            else:
                note_seeding(seed, place, maker_at(place), subject, 0)
            draws.forget()

        return seed_legacy

    def describe(generator: Any) -> tuple[str | Place, Callable[[], int]]:  # noqa: ANN401
        bits = generator._bit_generator
        return subject_of(bits), lambda: numpy_state(bits)

    if is_tried("seed_global", "numpy.random"):
        random.seed(0)
    draws.watch_unseeded(shared, _unseeded_numpy(shared))
    methods = ("get_state", "set_state")
    follow_states(random.RandomState, methods, "numpy.random", lambda each: each is shared)
    wrap_method(random.SeedSequence, "generate_state", watch_sequence)
    wrap_method(random.MT19937, "_legacy_seeding", watch_legacy_seed)
    for kind in (random.RandomState, random.Generator):
        for name, method in list(vars(kind).items()):
            if callable(method) and name[0] != "_" and name not in _NUMPY_NON_DRAWS:
                draws.follow(kind, name, describe)
    _rebind(shared, random, random.mtrand)


def follow_host_generators() -> None:
    draws = _Draws()
    after_import("random", lambda: _follow_python(draws))
    after_import("numpy.random", lambda: _follow_numpy(draws))
