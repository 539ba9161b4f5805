"""Times a training step plain, at each level, under `twinrun exec` and under PyTorch's DebugMode.

    PYTHON tests/scripts/benchmark.py [BUILD_DIR] [MODEL…]

Each contestant is a process of its own. They take turns in a shuffled order, so that a
busy machine slows all alike. A second plain process shows what the method itself gets wrong.
"""

import contextlib
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

MODELS = ("resnet18", "resnet18_channels_last", "transformer", "mlp")
LEVELS = ("state", "layers", "ops")
ROUNDS = 12
# A large model has one full step in ten, after twenty at its start. Two turns warm it up.
STEPS_AT_A_TIME = 10
# Or chance decides whether a process keeps its memory, and some are a tenth slower than others.
KEEPING_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**32)}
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
    """Answers each line with the mean time of some steps, and their number so far."""
    step = under_debug_mode(make_step(name)) if contestant == "debug" else make_step(name)
    steps = 0
    for _ in sys.stdin:
        started, before = time.perf_counter(), steps
        while time.perf_counter() - started < 0.3:
            for _ in range(STEPS_AT_A_TIME):
                step()
            steps += STEPS_AT_A_TIME
        print((time.perf_counter() - started) / (steps - before), steps, flush=True)


class Contestant:
    def __init__(self, stack, name, way, *launcher, **variables):
        command = [*launcher, sys.executable, __file__, "--serve", name, way]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = stack.enter_context(
            subprocess.Popen(command, env=os.environ | KEEPING_MEMORY | variables, **pipes)
        )
        self.seconds = {}
        self.steps = 0

    def take_turn(self, number):
        print(file=self.process.stdin, flush=True)
        self.seconds[number], self.steps = map(float, self.process.stdout.readline().split())
        time.sleep(0.02)  # Until its threads have stopped spinning.

    def against(self, plain):
        """The median ratio of the rounds after the warm-up, and its standard error."""
        ratios = [own / plain.seconds[at] for at, own in self.seconds.items() if at >= 0]
        low, median, high = statistics.quantiles(ratios)
        return f"{median:.3f} ± {0.93 * (high - low) / len(ratios) ** 0.5:.3f}"


def bytes_of_a_run(build, journal):
    session = journal.with_suffix(".h5")
    twin = shutil.copy(journal, journal.with_name("twin.journal"))
    words = [build / "bin/twinrun", "compare", journal, twin, "-o", session]
    subprocess.run(words, capture_output=True, check=True)
    return session.stat().st_size / 2


def measure(name, build):
    with tempfile.TemporaryDirectory() as folder:
        journals = {level: Path(folder, f"{level}.journal") for level in LEVELS}
        probe = {"PYTHONPATH": str(build / "lib/twinrun/python"), "TWINRUN_TENSORS": "none"}
        with contextlib.ExitStack() as stack:
            start = partial(Contestant, stack, name)
            plain, debug = start("plain"), start("debug")
            levels = {
                level: start("plain", TWINRUN_JOURNAL=str(journal), TWINRUN_LEVEL=level, **probe)
                for level, journal in journals.items()
            }
            others = [
                start("plain"),
                *levels.values(),
                start("plain", build / "bin/twinrun", *EXEC),
            ]
            order = random.Random(0)
            for number in range(-2, ROUNDS):
                due = [plain, *others, *([debug] if number % 4 == 3 else [])]
                for contestant in order.sample(due, len(due)):
                    contestant.take_turn(number)
        cells = [
            name,
            f"{statistics.median(plain.seconds.values()) * 1e3:.1f} ms",
            *(each.against(plain) for each in [*others, debug]),
            *(
                f"{bytes_of_a_run(build, journals[level]) / each.steps / 1e3:.1f} KB"
                for level, each in levels.items()
            ),
        ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        serve(*sys.argv[2:])
    else:
        sizes = (f"{level}, a step" for level in LEVELS)
        titles = ["Model", "Plain step", "Plain again", *LEVELS, "exec", "DebugMode", *sizes]
        print("|", " | ".join(titles), "|\n|---|" + "--:|" * (len(titles) - 1))
        for model_name in sys.argv[2:] or MODELS:
            measure(model_name, Path(sys.argv[1] if sys.argv[1:] else "build").resolve())
