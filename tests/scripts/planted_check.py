"""Checks verdicts against generated programs' own hashes: planted_check.py TWINRUN FIRST COUNT

Each program is recorded twice without its difference, and once with it. The runs are forked from
this process and start the probe themselves, since importing torch would take most of the time.
"""

import atexit
import gc
import json
import os
import runpy
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

import torch
import torch._dynamo  # Every optimizer imports it.
from planted_programs import make_program

TWINRUN = Path(sys.argv[1]).resolve()
sys.path.append(str(TWINRUN.parents[1] / "lib/twinrun/python"))


def run_with_probe(program, twin, journal, output):
    from twinrun.start import start

    os.environ |= {"TWINRUN_JOURNAL": str(journal), "TWINRUN_TENSORS": "none"}
    atexit._clear()  # The parent's would remove its temporary folder.
    sys.argv = [str(program), str(twin)]
    with output.open("w") as sys.stdout:
        start()
        runpy.run_path(str(program))
        atexit._run_exitfuncs()


def record(program, name, twin):
    """Returns the journal, and the hash that the program printed."""
    journal, output = program.with_name(f"{name}.journal"), program.with_name(f"{name}.txt")
    if (child := os.fork()) == 0:
        try:
            run_with_probe(program, twin, journal, output)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0, program.read_text()
    return journal, output.read_text()


def verdict_of(a, b):
    done = subprocess.run([TWINRUN, "compare", a, b, "--json"], capture_output=True, check=False)
    return json.loads(done.stdout)["verdict"]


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
    torch.set_num_threads(1)
    gc.freeze()  # Or each run would copy all of torch's objects when it collects its garbage.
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
