"""Finds the call by which a library lets its user seed the generator that it is making."""

from __future__ import annotations

from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType

from twinrun.interpreter.places import Owner, frames, owner_of

_SEED_NAMES = ("seed", "random_state", "random_seed", "rng")


def _call_with_seed(code: CodeType, owner: object) -> str:
    """As in "Env.reset(seed=0)". Empty if the function is private, or takes no seed."""
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    parameter = next((name for name in _SEED_NAMES if name in parameters), None)
    if not parameter or (code.co_name[0] == "_" and code.co_name != "__init__"):
        return ""
    name = code.co_name if owner is None else f"{type(owner).__name__}.{code.co_name}"
    return f"{name.removesuffix('.__init__')}({parameter}=0)"


def _methods_of(owner: object) -> list[CodeType]:
    """Those with "seed" in their names come first, and the constructor last."""
    found = {name: each for kind in type(owner).__mro__[::-1] for name, each in vars(kind).items()}
    codes = [each.__code__ for each in found.values() if type(each) is FunctionType]
    return sorted(codes, key=lambda code: ("seed" not in code.co_name, code.co_name == "__init__"))


def _calls_in(library: list[FrameType]) -> Iterator[str]:
    """Takes the frames from the one that the user has called inwards."""
    for frame in library:
        code = frame.f_code
        owner = frame.f_locals.get("self") if code.co_varnames[:1] == ("self",) else None
        if frame is library[0]:
            yield _call_with_seed(code, owner)
        if owner is not None:
            yield from (_call_with_seed(method, owner) for method in _methods_of(owner))


def call_that_takes_a_seed() -> str:
    """Empty if the user's own line makes the generator, or if the library offers no such call."""
    library: list[FrameType] = []
    for frame in frames():
        if (owner := owner_of(frame.f_code.co_filename)) is Owner.USER:
            break
        if owner is Owner.LIBRARY:
            library.insert(0, frame)
    return next(filter(None, _calls_in(library)), "")
