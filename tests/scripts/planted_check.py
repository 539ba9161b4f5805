"""Checks verdicts against generated programs' own hashes: planted_check.py TWINRUN FIRST COUNT

Each program is recorded twice without its difference, and once with it.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from forked_runs import ForkedRuns
from planted_programs import make_program

RUNS = ForkedRuns(sys.argv[1])


def record(program, name, twin):
    """Returns the journal, and the hash that the program printed."""
    journal = program.with_name(f"{name}.journal")
    return journal, RUNS.record(journal, program, twin)


def verdict_of(a, b):
    return RUNS.compare(a, b)["verdict"]


def outcome_of(source):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program.py")
        program.write_text(source)
        a, hash_a = record(program, "a", 0)
        clean, clean_hash = record(program, "clean", 0)
        planted, planted_hash = record(program, "planted", 1)
        assert hash_a == clean_hash, source
        if (verdict := verdict_of(a, clean)) != "identical":
            return f"WRONG: the clean twin is {verdict}"
        if hash_a == planted_hash:
            return "without effect"
        verdict = verdict_of(a, planted)
        return "found" if verdict == "diverged" else f"WRONG: the planted twin is {verdict}"


def main(first, count):
    outcomes = Counter()
    for seed in range(first, first + count):
        program = make_program(seed)
        outcome = outcome_of(program.source)
        outcomes[outcome] += 1
        if outcome.startswith("WRONG"):
            print(f"Seed {seed}, {program.what}. {outcome}", file=sys.stderr, flush=True)
    print(json.dumps(outcomes))
    return any(outcome.startswith("WRONG") for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[2]), int(sys.argv[3])))
