"""Notes where the program restores a global generator's state, as it does from a checkpoint."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from twinrun.inputs.sources import caller_of_hook
from twinrun.interpreter.places import here
from twinrun.interpreter.signatures import signature_of
from twinrun.interpreter.wrapping import Function, wrap_method
from twinrun.probe.events import Event, Kind, events

_HELPERS = ("torch.random", "torch.cuda")
_STATES_REMEMBERED = 16


def follow_states(
    kind: type, methods: tuple[str, str], module: str, is_global: Callable[[object], bool]
) -> None:
    """`methods` are the names of the getter and the setter.

    A state that this process has read itself comes from no checkpoint. Lightning, for one, reads
    the states before its sanity check, and puts them back afterwards.
    """
    own_states: deque[str] = deque(maxlen=_STATES_REMEMBERED)

    def watch_getter(original: Function) -> Function:
        def get_state(generator: object, /, *arguments: object, **keywords: object) -> object:
            state = original(generator, *arguments, **keywords)
            if caller_of_hook(_HELPERS) and is_global(generator):
                own_states.append(signature_of(state))
            return state

        return get_state

    def watch_setter(original: Function) -> Function:
        def set_state(generator: object, /, *arguments: object, **keywords: object) -> object:
            given = (*arguments, *keywords.values())
            is_followed = given and caller_of_hook(_HELPERS) and is_global(generator)
            if is_followed and signature_of(given[0]) not in own_states:
                events.add(Event(Kind.RESTORE, here(), module))
            return original(generator, *arguments, **keywords)

        return set_state

    wrap_method(kind, methods[0], watch_getter)
    wrap_method(kind, methods[1], watch_setter)
