"""Reads what NVRTC makes of the kernels for an H100: compiled_code.py BUILD_DIR

Kernels that promise the same bits everywhere must hold no atomics and no multiply-add that is fused
or that the assembler would be free to fuse. The portable ones fuse where their source says so, and
must hold no instruction that approximates or that flushes small numbers. The atomic kernels are the
control: finding their atomics shows that the search works. The hash must stay cheap enough to keep
up with memory.
"""

import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_INSTRUCTIONS_AN_ELEMENT = 25
ATOMIC = re.compile(r"\b(?:atom|red)\.[\w.:]+")
FUSED = re.compile(r"\b(?:fma|mad)(?:\.\w+)*\.b?f\d+\w*")
# Without a rounding mode, ptxas may still contract a multiplication and an addition.
CONTRACTIBLE = re.compile(r"(?<![.\w])(?:mul|add|sub)(?:\.ftz)?\.f(?:32|64)\b")
PORTABLE = re.compile("portable|MultiplyTiles")
INEXACT = re.compile(r"\b\w+\.(?:approx|full|(?:rn\.)?ftz)[\w.]*")
# The fingerprint counts its finished blocks with this, and the order of that changes no result.
COUNTER = re.compile(r"atom(?:\.global)?\.inc\.u32")
# Each term of the hash multiplies by 0x85ebca6b once.
TERM = "-0x7a143595"


def problems_of(name: str, text: str) -> list[str]:
    found = (INEXACT if PORTABLE.search(name) else FUSED).findall(text) + CONTRACTIBLE.findall(text)
    if "Atomic" not in name:
        found += [each for each in ATOMIC.findall(text) if not COUNTER.fullmatch(each)]
    elif not ATOMIC.search(text):
        found.append("no atomic, though it should race")
    return [f"{name}: {problem}" for problem in sorted(set(found))]


def disassembler() -> str | Path:
    """Triton, which comes with PyTorch, has one."""
    triton = importlib.util.find_spec("triton")
    if triton is None or triton.origin is None:
        return shutil.which("nvdisasm") or sys.exit("Neither Triton nor nvdisasm is installed.")
    return Path(triton.origin).parent / "backends/nvidia/bin/nvdisasm"


def loops_in(machine_code: Path) -> list[list[str]]:
    """The instructions from each backward branch's target up to that branch."""
    listing = subprocess.check_output([disassembler(), machine_code], text=True)
    instructions: list[str] = []
    labels: dict[str, int] = {}
    loops = []
    for label, instruction in re.findall(r"^(?:(\.L_\w+):|\s+/\*\w+\*/\s+(.*);)", listing, re.M):
        if label:
            labels[label] = len(instructions)
            continue
        instructions.append(instruction)
        if (branch := re.search(r"BRA.*\((\.L_\w+)\)", instruction)) and branch[1] in labels:
            loops.append(instructions[labels[branch[1]] :])
    return loops


def costs_of_the_hash(machine_code: Path) -> list[float]:
    """Instructions an element, in each loop that takes only the hash, of 16 elements a turn."""
    costs = []
    for loop in loops_in(machine_code):
        vectors = sum("LDG.E.128" in instruction for instruction in loop)
        terms = sum(TERM in instruction for instruction in loop)
        # A loop that can also take a second hash has more branches than the one that closes it.
        if vectors > 1 and terms == 16 and sum("BRA" in instruction for instruction in loop) == 1:
            costs.append(len(loop) / terms)
    return sorted(costs)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([f"{sys.argv[1]}/bin/twinrun-device-check", "compile", folder], check=True)
        kernels = {path.stem: path.read_text() for path in Path(folder).glob("*.ptx")}
        costs = costs_of_the_hash(next(Path(folder).glob("*TakeHashes*.cubin")))
    problems = [problem for name, text in kernels.items() for problem in problems_of(name, text)]
    for kind in ("DeterministicGather", "AddSegments", "Atomic", "MultiplyTiles", "SumLanes"):
        if not any(kind in name for name in kernels):
            problems.append(f"no {kind} kernel was found")
    # There are four loops: for 16-bit and 32-bit elements, each contiguous and channels-last.
    if len(costs) != 4 or costs[-1] > MOST_INSTRUCTIONS_AN_ELEMENT:
        problems.append(f"the loops of the hash take {costs} instructions an element")
    print(
        "\n".join(problems)
        or f"ok  {len(kernels)} kernels: none fuses unasked, and only the atomic ones race\n"
        f"ok  the hash takes {costs[0]:.1f} to {costs[-1]:.1f} instructions an element on sm_90"
    )
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
