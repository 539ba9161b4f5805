"""Records programs in forks of this process, since importing torch would take most of the time."""

import atexit
import gc
import importlib
import json
import os
import runpy
import subprocess
import sys
import traceback
from pathlib import Path

import numpy as np
import torch
import torch._dynamo  # Every optimizer imports it.


class ForkedRuns:
    def __init__(self, twinrun):
        self.twinrun = Path(twinrun).resolve()
        sys.path.append(str(self.twinrun.parents[1] / "lib/twinrun/python"))
        torch.set_num_threads(1)
        gc.freeze()  # Or each run would copy all of torch's objects when it collects its garbage.

    def record(self, journal, program, *arguments):
        """Runs it in the journal's folder, and returns what it printed."""
        output = journal.with_suffix(".txt")
        if (child := os.fork()) == 0:
            try:
                run_with_probe([str(word) for word in (program, *arguments)], journal, output)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0, (arguments, program.read_text())
        return output.read_text()

    def compare(self, a, b):
        words = [self.twinrun, "compare", a, b, "--json"]
        return json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=False).stdout)


def run_with_probe(argv, journal, output):
    os.environ |= {"TWINRUN_JOURNAL": str(journal), "TWINRUN_TENSORS": "none"}
    os.chdir(journal.parent)
    torch.seed()  # As in a new process.
    np.random.seed()
    atexit._clear()  # The parent's would remove its temporary folder.
    sys.argv = argv
    with output.open("w") as sys.stdout:
        importlib.import_module("twinrun.boot").boot()
        runpy.run_path(argv[0], run_name="__main__")
        atexit._run_exitfuncs()
