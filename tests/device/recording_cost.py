"""Prints what recording adds to a training step on the GPU: recording_cost.py BUILD_DIR [MODEL…]

A real GPU is timed. The simulated one counts, and a count that is over its limit is a failure.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

MODELS = ("resnet50", "resnet50_channels_last", "gpt2")
MOST_EXTRA_LAUNCHES_AN_OP = 2
LEAST_COALESCED = 0.95
COUNTS_HEADER = (
    "| Model, on the simulated GPU | Ops | Extra launches an op | Waits | "
    "Read for each byte written | In 16-byte loads | Coalesced |\n|---|--:|--:|--:|--:|--:|--:|"
)
TIMES_HEADER = "| Model | Plain step | Recorded | Ratio |\n|---|--:|--:|--:|"


def cost_of(model: str, variables: dict[str, str]) -> dict[str, float]:
    command = [sys.executable, str(Path(__file__).with_name("models.py")), model]
    cost: dict[str, float] = json.loads(
        subprocess.check_output(command, env=os.environ | variables)
    )
    return cost


def counts_row(plain: dict[str, float], recorded: dict[str, float], ops: int) -> tuple[str, bool]:
    """Also returns whether the counts keep their limits. Copies and fills count as launches."""
    kinds = "own_launches", "pytorch_ops", "uploads", "other_copies"
    launches = sum(recorded[kind] - plain[kind] for kind in kinds) / ops
    waits = recorded["waits"] - plain["waits"]
    loaded = recorded["bytes_loaded"]
    coalesced = recorded["bytes_coalesced"] / loaded
    return (
        f"{ops} | {launches:.2f} | {waits} | {loaded / plain['bytes_written']:.2f} | "
        f"{recorded['bytes_in_vectors'] / loaded:.1%} | {coalesced:.1%}",
        launches <= MOST_EXTRA_LAUNCHES_AN_OP and waits <= 1 and coalesced >= LEAST_COALESCED,
    )


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    is_fine = True
    for number, model in enumerate(sys.argv[2:] or MODELS):
        with tempfile.TemporaryDirectory() as folder:
            journal = f"{folder}/journal"
            probe = {"PYTHONPATH": str(build / "lib/twinrun/python"), "TWINRUN_TENSORS": "none"}
            plain = cost_of(model, {})
            recorded = cost_of(model, probe | {"TWINRUN_JOURNAL": journal})
            ops = subprocess.check_output([build / "bin/twinrun-device-check", "ops", journal])
        if "seconds" in plain:
            header, (fast, slow) = TIMES_HEADER, (plain["seconds"], recorded["seconds"])
            row = f"{fast * 1000:.0f} ms | {slow * 1000:.0f} ms | {slow / fast:.2f}"
        else:
            header, (row, is_within) = COUNTS_HEADER, counts_row(plain, recorded, int(ops))
            is_fine &= is_within
        print(*[header] * (number == 0), f"| {model} | {row} |", sep="\n", flush=True)
    return 0 if is_fine else 1


if __name__ == "__main__":
    sys.exit(main())
