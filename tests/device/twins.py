"""Trains real twins on a device, and checks each verdict: twins.py BUILD_DIR cuda|cpu [PATTERN…]

Run it with the Python that has PyTorch. It needs neither HDF5 nor pytest.
"""

import fnmatch
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[1] / "gpu/programs"
# The test suite offers a Python that starts more quickly. A real GPU's check has none.
FORKED_PYTHON = Path(__file__).resolve().parents[1] / "forks/python"
PYTHON = str(FORKED_PYTHON) if "FORKS_SOCKET" in os.environ else sys.executable
FEATURES = [
    "convolutions_with_a_scaler",
    "every_attention",
    "prefetching_and_offloading",
    "two_devices_and_the_host",
    "recurrence_and_checkpoints",
    "sparse_gradients_and_overwrites",
    "a_whole_step_in_a_graph",
    "a_graph_that_accumulates",
    "graphs_that_take_turns_in_one_pool",
    "graphed_callables",
    "a_triton_kernel_that_fills_part_of_its_output",
    "results_that_stay_unwritten",
    "a_paged_optimizer",
]
# A real race can hide in one pair of runs.
PAIRS_FOR_A_RACE = 10
# A run that hangs must not keep the other cases from being reported.
SECONDS_OF_A_RUN = 400


@dataclass
class Case:
    name: str
    command: list[str]
    # A pattern for each line of the report that is checked.
    expected: dict[str, str]
    kernels: str = "stock"
    # If set, a run without the probe must print the same as the recorded runs.
    is_clean: bool = False
    variables_of_b: dict[str, str] = field(default_factory=lambda: {"TWIN": "1"})
    # If it fails, these cases show which of its parts do.
    parts: list["Case"] = field(default_factory=list)


def clean(name: str, *features: str) -> Case:
    expected = {"verdict": "identical", "steps": str(2 * len(features)), "origins": "0"}
    command = [PYTHON, str(PROGRAMS / "features.py"), *features]
    parts = [clean(each, each) for each in features] if len(features) > 1 else []
    return Case(name, command, expected, is_clean=True, variables_of_b={}, parts=parts)


def graph_trees(backend: str) -> Case:
    """With twinrun's own kernel in the graph, whose table must stay out of the graph's pool."""
    command = [PYTHON, str(PROGRAMS / "graph_trees.py"), backend]
    return Case(f"graph trees, {backend}", command, {"verdict": "identical"}, "deterministic")


def origin(name: str, program: str = "origins.py", **expected: str) -> Case:
    lines = (PROGRAMS / program).read_text().splitlines()
    number = next(at for at, line in enumerate(lines, 1) if line.endswith(f"  # {name}"))
    expected |= {"verdict": "diverged", "source": f".*/{program}:{number}"}
    return Case(name, [PYTHON, str(PROGRAMS / "origins.py"), name], expected)


def with_its_cure(race: Case, kernels: str) -> list[Case]:
    return [race, Case(f"{race.name}, cured", race.command, {"verdict": "identical"}, kernels)]


def script_cases() -> list[Case]:
    order = "accumulation-order"
    return [
        clean("features", *FEATURES),
        clean("compiled", "compiled_attention"),
        graph_trees("inductor"),
        graph_trees("cudagraphs"),
        origin("unseeded", step="0", cause="random-state"),
        origin("uninitialized", step="0", cause="uninitialized-memory"),
        origin("reordered", cause="data", symptom="reordered_input"),
        origin("seeded_between_replays", step="2", cause="random-state"),
        origin("triton", "triton_kernel.py", step="0", op="triton::double"),
        origin("paged", "paged_optimizer.py", step="0", op="paged::update"),
        origin("recomputed", op="aten::upsample_bicubic2d_backward", cause=order),
        *with_its_cure(
            origin("upsampling", op="aten::upsample_bilinear2d_backward", cause=order),
            "upsample_bilinear2d_backward=deterministic",
        ),
        *with_its_cure(
            origin("attention", op=".*_attention_backward", cause=order), "deterministic"
        ),
        *with_its_cure(
            origin("lower_right", op="aten::_.*_attention_backward", cause=order), "deterministic"
        ),
        *with_its_cure(origin("in_a_graph", op="aten::index_add", cause=order), "deterministic"),
    ]


def experiment_cases(build: Path, device: str) -> list[Case]:
    cases = []
    for name, op, cause in [
        ("interpolate", "upsample_bilinear2d_backward", "accumulation-order"),
        ("blurpool", "reflection_pad2d_backward", "accumulation-order"),
        ("convtranspose", "convolution", "accumulation-order"),
        ("maxunpool", "max_unpool2d", "write-race"),
    ]:
        command = [str(build / "bin/twinrun-train"), name, "--device", device, "--steps", "5"]
        expected = {"verdict": "diverged", "origins": "1", "op": f"aten::{op}", "cause": cause}
        cases += with_its_cure(Case(name, command, expected, "atomic"), "deterministic")
    return cases


def output_of(command: list[str], variables: dict[str, str]) -> str:
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | variables
    return subprocess.run(
        command,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
        timeout=SECONDS_OF_A_RUN,
    ).stdout


def run_pair(build: Path, case: Case) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        journals = [f"{folder}/{run}" for run in "ab"]
        probe = {"PYTHONPATH": str(build / "lib/twinrun/python"), "TWINRUN_KERNELS": case.kernels}
        printed = {
            output_of(case.command, probe | {"TWINRUN_JOURNAL": journal} | own)
            for journal, own in zip(journals, ({}, case.variables_of_b), strict=True)
        }
        lines = output_of([str(build / "bin/twinrun-device-check"), "compare", *journals], {})
    report = dict(line.split(" ", 1) for line in lines.splitlines())
    if case.is_clean and printed != {output_of(case.command, {})}:
        report["verdict"] += ", but with other weights than without the probe"
    return report


def mistake_in(build: Path, case: Case) -> str:
    try:
        for _ in range(PAIRS_FOR_A_RACE):
            report = run_pair(build, case)
            if report["verdict"] != "identical" or case.expected["verdict"] == "identical":
                break
    except subprocess.CalledProcessError as error:
        return f"a run ended with status {error.returncode}:\n{error.stderr[-2000:]}"
    except (subprocess.TimeoutExpired, OSError, ValueError) as error:
        return str(error)
    is_right = all(re.fullmatch(want, report.get(key, "")) for key, want in case.expected.items())
    return "" if is_right else f"expected {case.expected}, and got {report}"


def failures_among(cases: list[Case], build: Path, pool: ThreadPoolExecutor) -> list[Case]:
    failed = []
    mistakes = pool.map(lambda case: mistake_in(build, case), cases)
    for case, mistake in zip(cases, mistakes, strict=True):
        print(f"FAILED  {case.name}: {mistake}" if mistake else f"ok  {case.name}", flush=True)
        failed += [case] * bool(mistake)
    return failed


def main() -> int:
    build, device, patterns = Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:] or ["*"]
    every_case = experiment_cases(build, device) + (script_cases() if device == "cuda" else [])
    cases = [case for case in every_case if any(fnmatch.fnmatch(case.name, p) for p in patterns)]
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 8)) as pool:
        failed = failures_among(cases, build, pool)
        failures_among([part for case in failed for part in case.parts], build, pool)
    print(f"{len(cases) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
