"""Judges the search for causes on generated programs: cause_check.py FIRST_SEED COUNT

It needs TWINRUN_BIN and TWINRUN_PYTHON, as the tests do.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cause_programs import program

TESTS = Path(__file__).resolve().parents[1]

# Counts the program's starts. Forks of one server hash strings alike, so unless a trial sets the
# hash seed, each start of a pair gets a server of its own, by a variable that Python does not know.
START = """echo >> "$COMMON_FOLDER/starts"
[ -n "$PYTHONHASHSEED" ] || export PYTHON_START=$(wc -l < "$COMMON_FOLDER/starts")
exec "$0" train.py"""


@dataclass
class Judgement:
    is_right: bool
    is_tested: bool
    names_a_wrong_line: bool
    starts: int
    story: str


def judge(seed, twinrun, python):
    made = program(seed)
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryDirectory(dir="/dev/shm") as common,
    ):
        for name, text in made.files.items():
            Path(folder, name).write_text(text)
        done = subprocess.run(
            [twinrun, "run", "--json", "-o", "s.h5", "--", "sh", "-c", START, python],
            cwd=folder,
            env=os.environ | {"COMMON_FOLDER": common, "PYTHONDONTWRITEBYTECODE": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        starts = Path(common, "starts").read_text().count("\n")
    first = json.loads(done.stdout or "{}").get("first_difference") or {}
    is_tested = first.get("certainty") == "tested"
    blamed = {first.get("change_at")} | {
        lead.get("line")
        for lead in first.get("leads", [])
        if lead["reason"] not in {"sample_values", "other_seed"}
    }
    story = f"seed {seed}, {made.title} at {made.line}: {first.get('evidence') or done.stderr}"
    is_right = first.get("change_at") == made.line
    return Judgement(is_right, is_tested, is_tested and blamed != {made.line}, starts, story)


def main(first, count):
    sys.path.append(str(TESTS))
    from forks.dispatcher import forks_of

    twinrun = Path(os.environ["TWINRUN_BIN"], "twinrun").resolve()
    results = []
    with forks_of(os.environ["TWINRUN_PYTHON"]) as variables, ThreadPoolExecutor(2) as pool:
        os.environ.update(variables)
        seeds = range(first, first + count)
        for result in pool.map(lambda seed: judge(seed, twinrun, TESTS / "forks/python"), seeds):
            results.append(result)
            if not (result.is_right and result.is_tested) or result.names_a_wrong_line:
                print(result.story, flush=True)
    print(f"The right line: {sum(each.is_right for each in results)} of {count}")
    print(f"Right and tested: {sum(each.is_right and each.is_tested for each in results)}")
    print(f"A wrong line tested: {sum(each.names_a_wrong_line for each in results)}")
    print("Programs by starts:", dict(sorted(Counter(each.starts for each in results).items())))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
