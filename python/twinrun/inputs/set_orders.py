"""Finds the user's lines that depend on a set's order, which for strings differs in each process.

Python has no hook for iterating over a set, so this reads the program's text.
"""

from __future__ import annotations

import ast
import linecache
import sys
from collections.abc import Iterator
from itertools import islice

from twinrun.interpreter.places import Line, Owner, Place, frames, owner_of
from twinrun.probe.events import Event, Kind, events

_MOST_FILES = 64
_MOST_LINES = 16
_KEEP_THE_ORDER = {"array", "enumerate", "extend", "fromkeys", "join", "list", "tuple", "zip"}
_IGNORE_THE_ORDER = {"all", "any", "frozenset", "len", "max", "min", "set", "sorted"}
_SET_METHODS = {"difference", "intersection", "symmetric_difference", "union"}


def _called(node: ast.AST) -> str:
    function = getattr(node, "func", None)
    return str(getattr(function, "id", getattr(function, "attr", "")))


def _is_set(node: ast.AST, variables: set[str]) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_set(node.left, variables)
    if isinstance(node, (ast.Name, ast.Attribute)):
        return ast.unparse(node) in variables
    return isinstance(node, (ast.Set, ast.SetComp)) or (
        _called(node) in {"set", "frozenset"} | _SET_METHODS and isinstance(node, ast.Call)
    )


def _ordered_by_a_set(node: ast.AST, variables: set[str]) -> Iterator[int]:
    ordered: list[ast.expr] = []
    if isinstance(node, (ast.For, ast.comprehension)):
        ordered = [node.iter]
    elif isinstance(node, ast.Call) and _called(node) in _KEEP_THE_ORDER:
        ordered = node.args
    yield from (each.lineno for each in ordered if _is_set(each, variables))
    if not isinstance(node, ast.SetComp) and _called(node) not in _IGNORE_THE_ORDER:
        for part in ast.iter_child_nodes(node):
            yield from _ordered_by_a_set(part, variables)


def _lines_in(file: str) -> Iterator[Line]:
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
        variables = {
            ast.unparse(node.targets[0])
            for node in ast.walk(tree)
            if isinstance(node, ast.Assign) and _is_set(node.value, set())
        }
        numbers = sorted(set(_ordered_by_a_set(tree, variables)))
    except (SyntaxError, ValueError, RecursionError):
        return  # The file was edited after it was imported, or is not Python source.
    yield from (Line(file, number) for number in numbers)


def note_set_orders() -> None:
    """Call this once the program has imported its modules."""
    # The program's own module loses its `__file__` when it ends, but keeps its loader.
    program = getattr(sys.modules["__main__"].__loader__, "path", None)
    running = (program, *(frame.f_code.co_filename for frame in frames()))
    loaded = (getattr(each, "__dict__", {}).get("__file__") for each in list(sys.modules.values()))
    files = dict.fromkeys(each for each in (*running, *loaded) if isinstance(each, str))
    users = islice((file for file in files if owner_of(file) is Owner.USER), _MOST_FILES)
    for line in islice((line for file in users for line in _lines_in(file)), _MOST_LINES):
        place = Place(line)
        events.add(Event(Kind.SET_ORDER, place, place, given=hash("a string") % 2**64))
