"""Pairs the positions of run B's calls with run A's, by the tokens at and before each.

So it does not matter how a version pads, packs or batches its sequences, or how much of one it has
in a cache. A vector or an image counts as a token, the same for all that are nearly equal.
"""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from twinrun.versions.trace import NONE, Call

_CHARACTERS = 0x110000
_SAME_VECTOR = 1e-3


class _Codebook:
    """Gives each distinct vector a number."""

    def __init__(self) -> None:
        self._known: list[tuple[tuple[float, ...], int]] = []  # Sorted.

    def has(self, character: str) -> bool:
        return ord(character) >= _CHARACTERS - len(self._known)

    def number_of(self, vector: tuple[float, ...]) -> int:
        reach = _SAME_VECTOR * math.hypot(*vector)
        at = bisect_left(self._known, ((vector[0] - reach,), 0))
        while at < len(self._known) and self._known[at][0][0] <= vector[0] + reach:
            if math.dist(self._known[at][0], vector) <= reach:
                return self._known[at][1]
            at += 1
        number = _CHARACTERS - 1 - len(self._known)  # From the end, away from the tokens' ids.
        insort(self._known, (vector, number))
        return number


@dataclass(slots=True)
class Sequence:
    """One row of a call, after all that its parents were given."""

    call: int
    text: str  # One character for each token, so that `find` and `startswith` do the searching.
    cells: list[int]  # Of its last tokens, which are those of this call.
    occurrence: int  # How many equal ones came before it.
    extras: set[str]
    earlier: Sequence | None = None  # The one that it continues.

    @property
    def start(self) -> int:
        return len(self.text) - len(self.cells)

    def place_of(self, position: int) -> tuple[int, int] | None:
        """The call and the cell in which the token at that position was given."""
        part: Sequence | None = self
        while part is not None and position < part.start:
            part = part.earlier
        return (part.call, part.cells[position - part.start]) if part else None


@dataclass
class Sequences:
    """Those of one run."""

    codebook: _Codebook
    of_call: list[list[Sequence]] = field(default_factory=list)
    by_text: dict[str, list[Sequence]] = field(default_factory=lambda: defaultdict(list))
    _occurrences: Counter[str] = field(default_factory=Counter)

    def ids_of(self, call: Call) -> list[int]:
        number_of = self.codebook.number_of
        return [each if isinstance(each, int) else number_of(each) for each in call.tokens]

    def add(self, call: Call, ids: list[int]) -> list[Sequence]:
        self.of_call.append([])
        for row in range(call.rows):
            earlier = self._earlier(call, row)
            history = earlier.text if earlier else ""
            if earlier and call.positions_before:  # The cache may have been cut back.
                history = history[: call.positions_before[row]]
            cells = call.real_cells(row)
            text = history + "".join(chr(ids[cell] % _CHARACTERS) for cell in cells)
            sequence = Sequence(
                call.number, text, cells, self._occurrences[text], call.extras[row], earlier
            )
            self._occurrences[text] += 1
            self.of_call[-1].append(sequence)
            if cells:
                self.by_text[text].append(sequence)
        return self.of_call[-1]

    def _earlier(self, call: Call, row: int) -> Sequence | None:
        parents = self.of_call[call.parent] if NONE < call.parent < call.number else []
        if call.parents_rows and len(call.parents_rows) == call.rows == len(parents):
            return parents[call.parents_rows[row]]
        return (
            parents[row * len(parents) // call.rows]
            if parents and call.rows % len(parents) == 0
            else None
        )


@dataclass(slots=True)
class Match:
    """Some cells of one of run B's calls, each with its cell in one of run A's."""

    call: int
    cells: dict[int, int]
    is_whole: bool  # The two sequences are equal.
    sequences: tuple[Sequence, Sequence]
    shift: int  # How many more tokens come before the shared ones in run B.


class Pairing:
    def __init__(self, calls_of_a: list[Call]) -> None:
        codebook = _Codebook()
        self.a, self.b = Sequences(codebook), Sequences(codebook)
        self.matches: list[list[Match]] = []  # For each of run B's calls, the best first.
        self._calls_of_a = calls_of_a
        self._ids_of_a = [self.a.ids_of(call) for call in calls_of_a]
        for call, ids in zip(calls_of_a, self._ids_of_a, strict=True):
            self.a.add(call, ids)
        self._long_texts = [text for text in self.a.by_text if len(text) > 1]
        # Where a text of length 1 lies in longer ones. A token must be the first, but a vector is
        # rare enough to be looked for anywhere. That pairs batches whose first axis is time.
        self._singles_in_a: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for text in self._long_texts:
            for at, each in enumerate(text):
                if at == 0 or codebook.has(each):
                    self._singles_in_a[each].append((text, -at))
        # These two are known once all of run B's calls are, and then serve each later trial.
        self.paired_by_order: dict[tuple[int, int], list[int]] = {}  # Run A's ids, by call and row.
        self.lone_texts: set[str] = set()  # Run A's that none of run B's begins with.

    def add_whole_run(self, calls_of_b: list[Call]) -> None:
        self._pair_by_order(calls_of_b)
        for call in calls_of_b:
            self.b.add(call, self._ids_for(call))
        texts = sorted(self.b.by_text)
        self.lone_texts = {
            text
            for text in self.a.by_text
            if (len(text) > 1 or self.a.codebook.has(text)) and not _begins_one_of(texts, text)
        }
        self.matches = [self._matches_of(sequences) for sequences in self.b.of_call]

    def for_another_trial(self) -> Pairing:
        again = Pairing(self._calls_of_a)
        again.paired_by_order, again.lone_texts = self.paired_by_order, self.lone_texts
        return again

    def add(self, call: Call) -> None:
        self.matches.append(self._matches_of(self.b.add(call, self._ids_for(call))))

    def _pair_by_order(self, calls_of_b: list[Call]) -> None:
        """Samples that were prepared in different ways are still meant to be the same."""
        of_a = _samples(self._calls_of_a, self._ids_of_a)
        of_b = _samples(calls_of_b, [self.b.ids_of(call) for call in calls_of_b])
        in_a, in_b = ({each for ids in side.values() for each in ids} for side in (of_a, of_b))
        for a, (place, b) in zip(of_a.values(), of_b.items(), strict=False):
            if len(a) == len(b) and not (in_b.issuperset(a) or in_a.issuperset(b)):
                self.paired_by_order[place] = a

    def _ids_for(self, call: Call) -> list[int]:
        ids = self.b.ids_of(call)
        for row in range(call.rows):
            if len(of_a := self.paired_by_order.get((call.number, row), ())) == call.length:
                ids[row * call.length : (row + 1) * call.length] = of_a
        return ids

    def _matches_of(self, sequences: list[Sequence]) -> list[Match]:
        ranked = []
        for b in sequences:
            for text, shift in chain(self._overlaps(b.text), self._restarts(b)) if b.cells else ():
                for a in self.a.by_text[text]:
                    first = max(b.start, a.start + shift)
                    end = min(len(b.text), len(a.text) + shift)
                    cells = {
                        b.cells[at - b.start]: a.cells[at - shift - a.start]
                        for at in range(first, end)
                    }
                    if cells:
                        rank = (
                            text != b.text,
                            shift != 0,
                            -len(a.extras & b.extras),
                            abs(a.occurrence - b.occurrence),
                        )
                        ranked.append((rank, Match(a.call, cells, text == b.text, (a, b), shift)))
        return [match for _, match in sorted(ranked, key=lambda each: each[0])]

    def _restarts(self, sequence: Sequence) -> Iterator[tuple[str, int]]:
        """A cache that is overwritten for a new text looks as if it were continued."""
        part = None if sequence.text in self.a.by_text else sequence
        while part is not None and part.start > 0:
            rest = sequence.text[part.start :]
            if len(rest) > 1 or (rest and self.a.codebook.has(rest)):
                yield from (
                    (text, part.start) for text in sorted(self.lone_texts) if text.startswith(rest)
                )
            part = part.earlier

    def _overlaps(self, text: str) -> Iterator[tuple[str, int]]:
        """Run A's texts that are paired with this one, each with where it starts in this one.

        One of the two must begin with the other. Only a text that is left without any partner is
        also looked for inside others: it may be packed, or have lost its mask or its first token.
        """
        is_lone = text not in self.a.by_text
        if not is_lone:
            yield text, 0
        if len(text) == 1:
            yield from self._singles_in_a.get(text, ()) if is_lone else ()
            return
        yield from ((each, at) for at, each in enumerate(text) if at and each in self.lone_texts)
        if text[0] in self.a.by_text:
            yield text[0], 0
        for other in self._long_texts:
            if other != text and (other.startswith(text) or text.startswith(other)):
                is_lone &= len(other) < len(text)
                yield other, 0
        for other in self._long_texts:
            if other in self.lone_texts and len(other) < len(text):
                yield from ((other, at) for at in _places_of(other, text))
            elif is_lone and len(text) < len(other):
                yield from ((other, -at) for at in _places_of(text, other))


def _samples(calls: list[Call], ids: list[list[int]]) -> dict[tuple[int, int], list[int]]:
    return {
        (call.number, row): ids[call.number][row * call.length : (row + 1) * call.length]
        for call in calls
        if not call.has_token_ids
        for row in range(call.rows)
    }


def _places_of(part: str, whole: str) -> Iterator[int]:
    at = whole.find(part, 1)
    while at > 0:
        yield at
        at = whole.find(part, at + len(part))


def _begins_one_of(sorted_texts: list[str], start: str) -> bool:
    at = bisect_left(sorted_texts, start)
    return at < len(sorted_texts) and sorted_texts[at].startswith(start)
