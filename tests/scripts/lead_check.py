"""Prints the report on each case of programs/leads.py, as JSON: lead_check.py TWINRUN CASE…"""

import json
import sys
import tempfile
from pathlib import Path

from forked_runs import ForkedRuns

PROGRAM = Path(__file__).resolve().parent / "programs/leads.py"


def report_on(runs, case):
    with tempfile.TemporaryDirectory() as folder:
        journals = [Path(folder, f"{name}.journal") for name in "ab"]
        for twin, journal in enumerate(journals):
            runs.record(journal, PROGRAM, case, twin)
        # A process that does not train writes a journal with a longer name.
        return runs.compare(*sorted(Path(folder).glob("*.journal")))


if __name__ == "__main__":
    runs = ForkedRuns(sys.argv[1])
    print(json.dumps({case: report_on(runs, case) for case in sys.argv[2:]}))
