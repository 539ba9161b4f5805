"""Times recording and comparing at two levels and two lengths, and gives their peak memory.

PYTHON tests/scripts/scale_benchmark.py [BUILD_DIR]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES = (("ops", 40, 1_000), ("ops", 40, 10_000), ("state", 1, 100_000), ("state", 1, 1_000_000))


def train(layers, steps):
    import torch
    from torch import nn

    torch.manual_seed(0)
    parts = (part for _ in range(layers) for part in (nn.Linear(64, 64), nn.Tanh()))
    model = nn.Sequential(*parts)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    started = time.perf_counter()
    for _ in range(steps):
        optimizer.zero_grad()
        model(torch.randn(32, 64)).square().mean().backward()
        optimizer.step()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"trained {time.perf_counter() - started} {peak}")


def run(*command):
    """Its seconds, its own peak memory in MiB without its children's, and its standard error."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2]
            peak = max(peak, int(status.split()[0]) if status else 0)
            time.sleep(0.02)
        log.seek(0)
        errors = log.read()
    assert process.returncode == 0, errors
    return time.perf_counter() - started, peak / 1024, errors


def measure(twinrun, level, layers, steps):
    with tempfile.TemporaryDirectory() as folder:
        a, b, both = (Path(folder, name) for name in ("a.h5", "b.h5", "s.h5"))
        script = [sys.executable, __file__, "--train", str(layers), str(steps)]
        _, launcher, errors = run(twinrun, "record", "--level", level, "-o", a, "--", *script)
        seconds, trainer = map(float, errors.partition("trained")[2].split()[:2])
        b.write_bytes(a.read_bytes())
        comparing, _, _ = run(twinrun, "compare", a, b)
        saving, comparer, _ = run(twinrun, "compare", a, b, "-o", both)
        opening, opener, _ = run(twinrun, "report", both)
        print(
            f"| {level} | {layers} | {steps:,} | {seconds:.1f} s | {trainer:.0f} MiB "
            f"| {launcher:.0f} MiB | {comparing:.1f} s | {saving:.1f} s | {comparer:.0f} MiB "
            f"| {opening:.1f} s | {opener:.0f} MiB | {both.stat().st_size / 2**20:,.0f} MiB |",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--train"]:
        train(*map(int, sys.argv[2:]))
    else:
        titles = "Level | Layers | Steps | Recording | Script | Launcher | Comparing | With -o"
        print(f"| {titles} | Memory | Opening | Memory | Session |\n|---|" + "--:|" * 11)
        for case in CASES:
            measure(Path(sys.argv[1] if sys.argv[1:] else "build", "bin/twinrun"), *case)
