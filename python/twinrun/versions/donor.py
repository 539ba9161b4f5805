"""Finds, in run A's trace, the rows that belong to one of run B's boundaries."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import torch

from twinrun.versions.sequences import Match, Pairing
from twinrun.versions.trace import NONE, Boundary, Call, Extent, Slot, Trace


@dataclass(slots=True)
class PairedRows:
    own_rows: list[int]
    parts: list[tuple[Boundary, list[int]]]  # Run A's boundaries and their rows, in that order.


class Donor:
    def __init__(self, trace: Trace, pairing: Pairing, calls_of_b: list[Call]) -> None:
        self.trace = trace
        self.pairing = pairing
        self._calls_of_b = calls_of_b
        self._by_slot: dict[Slot, dict[int, Boundary]] = defaultdict(dict)
        for boundary in trace.boundaries:
            if boundary.call != NONE:
                self._by_slot[boundary.slot].setdefault(boundary.call, boundary)

    def rows_for(self, boundary: Boundary, twin: Slot) -> PairedRows | None:
        in_calls = self._by_slot.get(twin, {})
        waiting = defaultdict(list)
        for row, cell in enumerate(boundary.cells):
            waiting[cell].append(row)
        paired = PairedRows([], [])
        for match in self.pairing.matches[boundary.call]:
            other = in_calls.get(match.call)
            if not waiting:
                break
            if other is None or not self._can_pair(boundary, other, match):
                continue
            if boundary.extent is Extent.BATCH:
                return PairedRows([0], [(other, [0])])
            rows = self._take(waiting, match, other, paired.own_rows)
            if rows and paired.parts and paired.parts[-1][0] is other:
                paired.parts[-1][1].extend(rows)
            elif rows:
                paired.parts.append((other, rows))
        return paired if paired.own_rows else None

    def values_of(self, paired: PairedRows) -> torch.Tensor:
        load = self.trace.values.load
        return torch.cat([load(other.values)[rows] for other, rows in paired.parts])

    def errors_of(self, paired: PairedRows) -> torch.Tensor:
        return torch.cat([errors_in(self.trace, other)[rows] for other, rows in paired.parts])

    def has_equal_batch(self, call: int, other: int) -> bool:
        """Whether the two calls have the same sequences, in one order and with equal padding."""
        texts = (
            [each.text for each in side.of_call[number]]
            for side, number in ((self.pairing.b, call), (self.pairing.a, other))
        )
        has_equal_padding = self._calls_of_b[call].is_real == self.trace.calls[other].is_real
        return has_equal_padding and next(texts) == next(texts)

    def _can_pair(self, own: Boundary, other: Boundary, match: Match) -> bool:
        if own.values.shape[1] != other.values.shape[1]:
            return False
        if Extent.BATCH in (own.extent, other.extent):
            return own.extent is other.extent and self.has_equal_batch(own.call, other.call)
        return match.is_whole or own.extent is other.extent is Extent.POSITION

    def _take(
        self, waiting: dict[int, list[int]], match: Match, other: Boundary, own_rows: list[int]
    ) -> list[int]:
        """Moves the rows that the match pairs from `waiting` to `own_rows`, and returns run A's."""
        call = self.trace.calls[other.call]
        has_all = other.extent is Extent.POSITION and len(other.cells) == len(call.tokens)
        is_in_order = has_all and other.cells[0] == 0 and other.cells[-1] == len(other.cells) - 1
        row_of = None if is_in_order else {cell: row for row, cell in enumerate(other.cells)}
        rows = []
        for own_cell, cell in match.cells.items():
            if own_cell in waiting and (row_of is None or cell in row_of):
                for row in waiting.pop(own_cell):
                    own_rows.append(row)
                    rows.append(cell if row_of is None else row_of[cell])
        return rows


def errors_in(trace: Trace, boundary: Boundary) -> torch.Tensor:
    if boundary.errors is None:
        return torch.zeros(len(boundary.cells), dtype=torch.float64, device="cpu")
    return trace.values.load(boundary.errors)
