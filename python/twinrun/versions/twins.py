"""Finds the boundary of run A that each of run B's stands for, by name or else by value."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection

import torch

from twinrun.versions.donor import Donor
from twinrun.versions.trace import GRADIENT_OF, Boundary, Extent, Kind, Slot, Trace

_EQUAL = 1e-3
_RELATED = 0.5


def _prefixes(a: str, b: str) -> tuple[str, str]:
    """What is left of each name without the parts in which both end."""
    of_a, of_b = a.split("."), b.split(".")
    while of_a and of_b and of_a[-1] == of_b[-1]:
        of_a.pop(), of_b.pop()
    return "".join(f"{part}." for part in of_a), "".join(f"{part}." for part in of_b)


def pair_names(of_a: Collection[str], of_b: Collection[str]) -> dict[str, str]:
    """For run B's names, run A's. A wrapper puts one prefix before all names of its model."""
    pairs: dict[str, str] = {}
    left_a, left_b = set(of_a), set(of_b)
    while left_a and left_b:
        by_ending = defaultdict(list)
        for name in sorted(left_a):
            by_ending[name.rpartition(".")[2]].append(name)
        votes = Counter(
            _prefixes(a, b) for b in sorted(left_b) for a in by_ending[b.rpartition(".")[2]]
        )
        best = max(votes, key=lambda each: (votes[each], -len("".join(each))), default=None)
        if best is None or (votes[best] == 1 and best != ("", "")):
            break
        for b in sorted(left_b):
            if b.startswith(best[1]) and (a := best[0] + b.removeprefix(best[1])) in left_a:
                pairs[b] = a
                left_a.remove(a)
                left_b.remove(b)
    return pairs


def _first_of_each(trace: Trace) -> dict[Slot, Boundary]:
    first: dict[Slot, Boundary] = {}
    for boundary in trace.boundaries:
        if boundary.slot.kind in GRADIENT_OF:
            first.setdefault(boundary.slot, boundary)
    return first


def _distances(donor: Donor, b: Trace, own: list[Boundary], others: list[Boundary]) -> torch.Tensor:
    """Between each of run B's boundaries and each of run A's, in one row that both have."""
    groups: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    own_rows: dict[int, torch.Tensor] = {}
    for at, boundary in enumerate(own):
        for match in donor.pairing.matches[boundary.call][:1]:
            cell, twin_cell = max(match.cells.items())
            if boundary.extent is not Extent.BATCH and cell in boundary.cells:
                own_rows[at] = b.values.load(boundary.values)[boundary.cells.index(cell)]
                groups[match.call, twin_cell, len(own_rows[at])].append(at)
    distances = torch.full((len(own), len(others)), torch.inf, device="cpu")
    for (call, cell, width), rows in groups.items():
        columns = [
            at
            for at, each in enumerate(others)
            if (each.call, each.values.shape[1]) == (call, width) and cell in each.cells
        ]
        if columns:
            load = donor.trace.values.load
            of_a = torch.stack(
                [load(others[at].values)[others[at].cells.index(cell)] for at in columns]
            )
            of_b = torch.stack([own_rows[at] for at in rows])
            of_a, of_b = of_a.double(), of_b.double()
            relative = torch.cdist(of_b, of_a) / of_b.norm(dim=1, keepdim=True)
            distances[torch.tensor(rows)[:, None], torch.tensor(columns)] = relative.float()
    return distances.nan_to_num(torch.inf, torch.inf)


def _by_name(of_a: Collection[Slot], of_b: Collection[Slot]) -> dict[Slot, Slot]:
    names = pair_names({slot.name for slot in of_a}, {slot.name for slot in of_b})
    return {
        slot: twin
        for slot in of_b
        if (twin := slot._replace(name=names.get(slot.name, "\0"))) in of_a
    }


def _of_a_further_model(donor: Donor, b: Trace, twins: dict[Slot, Slot]) -> list[Slot]:
    """Run B may make calls with a converted copy that run A makes with its only model."""
    calls_of_a = [{match.call for match in each} for each in donor.pairing.matches]
    # Both models' outermost modules are named after their class.
    paired_calls = {
        each.call for each in b.boundaries if each.slot in twins and not each.is_outermost
    }
    served = {call for own in paired_calls for call in calls_of_a[own]}
    return [
        slot
        for slot, first in _first_of_each(b).items()
        if first.call not in paired_calls and calls_of_a[first.call] - served
    ]


def find_twins(donor: Donor, b: Trace) -> dict[Slot, Slot]:
    in_a, in_b = _first_of_each(donor.trace), _first_of_each(b)
    twins = _by_name(in_a, in_b)
    twins |= _by_name(in_a, _of_a_further_model(donor, b, twins))
    # Behind a bug, values are only related. That is too weak a sign where names say more.
    limit = _EQUAL if 2 * len(twins) >= min(len(in_a), len(in_b)) else _RELATED
    taken = set(twins.values())
    own = [each for slot, each in in_b.items() if slot not in twins]
    others = [each for slot, each in in_a.items() if slot not in taken]
    if own and others:
        distances = _distances(donor, b, own, others)
        for at, (distance, nearest) in enumerate(zip(*distances.min(1), strict=True)):
            if distance <= max(_EQUAL, min(limit, 1.01 * distances[:, nearest].min())):
                twins[own[at].slot] = others[nearest].slot
    # What the whole models are given and return is meant to be equal, whatever they are called.
    for kind in GRADIENT_OF:
        ends = (
            [slot for slot, each in side.items() if each.is_outermost and slot.kind is kind]
            for side in (in_a, in_b)
        )
        of_a, of_b = ends
        if of_a and of_b:
            at = 0 if kind is Kind.INPUT else -1
            twins.setdefault(of_b[at], of_a[at])
    return twins | {
        slot._replace(kind=GRADIENT_OF[slot.kind]): twin._replace(kind=GRADIENT_OF[twin.kind])
        for slot, twin in twins.items()
    }
