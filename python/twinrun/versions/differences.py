"""What differs between two runs' ops, with both values as text."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import torch

from twinrun.versions.relations import Relation
from twinrun.versions.schemas import only_moves_values
from twinrun.versions.trace import NONE, Op

VALUES_SHOWN = 8
_FRACTIONS_SHOWN = 3


@dataclass
class Difference:
    name: str
    a: str
    b: str
    kind: str = "argument"  # findings.py has the other kinds.
    relation: Relation = field(default_factory=Relation)
    writers: tuple[int, int] = NONE, NONE  # The ops that last wrote a weight or an index.


@dataclass
class Culprit:
    a: Op | None
    b: Op | None
    differences: list[Difference] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)  # Run B's lines, if `b` is only one guess.


def text_of(value: object) -> str:
    if isinstance(value, (list, tuple)):
        most = _FRACTIONS_SHOWN if any(isinstance(each, float) for each in value) else VALUES_SHOWN
        return "[" + ", ".join(map(text_of, value[:most])) + (", …]" if len(value) > most else "]")
    return f"{value:.7g}" if isinstance(value, float) else str(value).removeprefix("torch.")


def texts_from_first_difference(a: torch.Tensor, b: torch.Tensor) -> tuple[str, str]:
    a, b = a.flatten(), b.flatten()
    first = int((~torch.isclose(a.double(), b.double(), rtol=1e-6, atol=0)).byte().argmax())
    start = 0 if first < _FRACTIONS_SHOWN else first
    texts = (text_of(each[start : start + VALUES_SHOWN + 1].tolist()) for each in (a, b))
    of_a, of_b = (f"[…, {text[1:]}" if start else text for text in texts)
    return of_a, of_b


def title_of(op: Op, argument: str) -> str:
    """Arithmetic calls its second operand "other", which says nothing to a reader."""
    kind = op.name.removeprefix("aten::").rstrip("_")
    titles = {"mul": "the factor", "div": "the divisor", "add": "the added number"}
    return titles.get(kind, f"the number in {kind}") if argument == "other" else argument


def computes(op: Op) -> bool:
    return not op.is_view and not only_moves_values(op.name) and "empty" not in op.name


def are_equal(a: object, b: object) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-6)
    return a == b
