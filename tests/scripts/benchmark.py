"""Times a training step plain, recorded, under `twinrun exec`, and under PyTorch's DebugMode.

    PYTHON tests/scripts/benchmark.py [BUILD_DIR] [MODEL…]

Each contestant is a process of its own. They take turns, so that a busy machine slows all alike.
"""

import contextlib
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODELS = ("resnet18", "resnet18_channels_last", "transformer", "mlp")
ROUNDS = 15
EXEC = ("exec", "--kernels", "deterministic", "--")


def make_step(name):
    import torch
    from torch import nn

    class Block(nn.Module):
        def __init__(self, inputs, outputs):
            super().__init__()
            stride = outputs // inputs
            self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
            self.bn1 = nn.BatchNorm2d(outputs)
            self.relu = nn.ReLU(inplace=True)
            self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
            self.bn2 = nn.BatchNorm2d(outputs)
            narrow = nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
            self.downsample = nn.Sequential(*narrow) if stride > 1 else None

        def forward(self, x):
            out = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
            out += self.downsample(x) if self.downsample else x
            return self.relu(out)

    torch.manual_seed(0)
    if name.startswith("resnet18"):
        stem = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64), nn.ReLU(inplace=True)
        stages = (
            nn.Sequential(Block(max(width // 2, 64), width), Block(width, width))
            for width in (64, 128, 256, 512)
        )
        head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)
        model, x = (
            nn.Sequential(*stem, nn.MaxPool2d(3, 2, 1), *stages, *head),
            torch.randn(16, 3, 64, 64),
        )
        if name.endswith("channels_last"):
            model, x = (each.to(memory_format=torch.channels_last) for each in (model, x))
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    elif name == "transformer":
        encoder = nn.TransformerEncoder(
            nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True), 4
        )
        model, x = (
            nn.Sequential(nn.Embedding(1000, 256), encoder, nn.Linear(256, 1000), nn.Flatten(0, 1)),
            torch.randint(1000, (16, 64)),
        )
        optimizer = torch.optim.AdamW(model.parameters())
    else:
        layers = (layer for _ in range(8) for layer in (nn.Linear(128, 128), nn.ReLU()))
        model, x = nn.Sequential(*layers), torch.randn(64, 128)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    labels = torch.randint(100, (x.numel() if name == "transformer" else len(x),))

    def step():
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x), labels).backward()
        optimizer.step()

    return step


def under_debug_mode(step):
    from torch.utils._debug_mode import DebugMode

    def watched():
        with DebugMode(), DebugMode.log_tensor_hashes():
            step()

    return watched


def serve(name, contestant):
    """Answers each line with the median time of some steps, their number, and its memory."""
    step = under_debug_mode(make_step(name)) if contestant == "debug" else make_step(name)
    steps = 0
    for _ in sys.stdin:
        times = []
        while len(times) < 3 or sum(times) < 0.5:
            started = time.perf_counter()
            step()
            times.append(time.perf_counter() - started)
        steps += len(times)
        print(
            statistics.median(times),
            steps,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
            flush=True,
        )


def start(stack, name, contestant, *launcher, **variables):
    command = [*launcher, sys.executable, __file__, "--serve", name, contestant]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = stack.enter_context(subprocess.Popen(command, env=os.environ | variables, **pipes))

    def take_turn():
        print(file=process.stdin, flush=True)
        answer = [float(word) for word in process.stdout.readline().split()]
        time.sleep(0.05)  # Until its threads have stopped spinning.
        return answer

    return take_turn


def measure(name, build):
    with tempfile.TemporaryDirectory() as folder:
        journal, session = Path(folder, "A.journal"), Path(folder, "s.h5")
        probe = {
            "PYTHONPATH": str(build / "lib/twinrun/python"),
            "TWINRUN_JOURNAL": str(journal),
            "TWINRUN_TENSORS": "none",
        }
        with contextlib.ExitStack() as stack:
            turns = [
                start(stack, name, "plain"),
                start(stack, name, "plain", **probe),
                start(stack, name, "debug"),
                start(stack, name, "plain", build / "bin/twinrun", *EXEC),
            ]
            rounds = [[turn() for turn in turns] for _ in range(ROUNDS + 1)][1:]
        ratios = [
            statistics.median(each[who][0] / each[0][0] for each in rounds) for who in (1, 2, 3)
        ]
        plain = statistics.median(each[0][0] for each in rounds)
        steps = rounds[-1][1][1]
        growth = [(rounds[-1][who][2] - rounds[0][who][2]) / 1024 for who in (1, 0)]
        twin = shutil.copy(journal, Path(folder, "B.journal"))
        subprocess.run(
            [build / "bin/twinrun", "compare", journal, twin, "-o", session],
            capture_output=True,
            check=True,
        )
        print(
            f"| {name} | {plain * 1e3:.1f} ms | {ratios[0]:.2f} | {ratios[1]:.1f} "
            f"| {ratios[2]:.3f} | {journal.stat().st_size / steps / 1e3:.0f} KB "
            f"| {session.stat().st_size / steps / 2e3:.0f} KB "
            f"| {growth[0]:.0f} MiB in {steps:.0f} steps (plain: {growth[1]:.0f}) |",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        serve(*sys.argv[2:])
    else:
        print("| Model | Plain step | twinrun | DebugMode | exec | Journal | Session | Growth |")
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        for model_name in sys.argv[2:] or MODELS:
            measure(model_name, Path(sys.argv[1] if sys.argv[1:] else "build").resolve())
