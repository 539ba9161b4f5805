"""Times `twinrun compare A B -o S.h5` on generated logs of two lengths, and gives its peak memory.

python3 tests/cli/log_benchmark.py [BUILD_DIR]
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# A header, and the line for a step, a loss, a learning rate and a duration.
FORMATS = {
    "Console text": ("", "step {} | loss: {:.6f} | lr: {:.2e} | {:.1f} ms\n"),
    "CSV": ("step,loss,lr,time\n", "{},{:.6f},{:.2e},{:.1f}\n"),
    "JSON Lines": ("", '{{"step": {}, "loss": {:.6f}, "lr": {:.2e}, "time": {:.1f}}}\n'),
}
LENGTHS = (100_000, 1_000_000)
ROUNDS = 5


def write_log(path, header, line, steps, drift):
    draws = random.Random(0)
    with path.open("w") as log:
        log.write(header)
        for step in range(steps):
            loss = draws.random() + drift * step / steps
            log.write(line.format(step, loss, 1 / (step + 1000), draws.uniform(10, 20)))


def time_comparing(twinrun, folder):
    """Its seconds and its peak memory in MiB."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([twinrun, "compare", "a", "b", "-o", "s.h5"], cwd=folder, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def measure(twinrun, name, steps):
    with tempfile.TemporaryDirectory() as folder:
        for log, drift in (("a", 0), ("b", 0.1)):
            write_log(Path(folder, log), *FORMATS[name], steps, drift)
        seconds, peaks = zip(*(time_comparing(twinrun, folder) for _ in range(ROUNDS)), strict=True)
        print(
            f"| {name} | {steps:,} | {Path(folder, 'a').stat().st_size / 1e6:.0f} MB "
            f"| {statistics.median(seconds):.2f} s | {max(peaks):.0f} MiB |",
            flush=True,
        )


if __name__ == "__main__":
    program = Path(sys.argv[1] if sys.argv[1:] else "build", "bin/twinrun").resolve()
    print("| Format | Lines in each | Size of each | Time | Peak memory |\n|---|--:|--:|--:|--:|")
    for format_name in FORMATS:
        for length in LENGTHS:
            measure(program, format_name, length)
