"""Times training steps with stock and portable kernels: portable_benchmark.py BUILD_DIR DEVICE

On a CPU it also times the cure by variables, which allows one thread and the oldest instructions.
Each way runs in three processes, in turns with the others, and the median of their medians counts.
It needs torchvision and Transformers, and says so if they are missing.
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

MODELS = "ResNet-18", "LR-ASPP", "GPT-2", "Llama"
BY_VARIABLES = {
    "ATEN_CPU_CAPABILITY": "default",
    "ONEDNN_MAX_CPU_ISA": "SSE41",
    "MKL_CBWR": "COMPATIBLE",
    "OMP_NUM_THREADS": "1",
}


def seconds_of_a_step(name: str, device: str) -> float:
    import torch
    import torchvision
    import transformers

    torch.manual_seed(0)
    torch.set_default_device(device)
    torch.backends.cudnn.allow_tf32 = False
    batch = 1 if device == "cpu" else 16  # A GPU needs more work to be busy.
    size = {
        "num_hidden_layers": 4,
        "hidden_size": 256,
        "num_attention_heads": 4,
        "vocab_size": 2000,
    }
    make: dict[str, Callable[[], torch.nn.Module]] = {
        "ResNet-18": lambda: torchvision.models.resnet18(num_classes=10),
        "LR-ASPP": lambda: torchvision.models.segmentation.lraspp_mobilenet_v3_large(
            weights_backbone=None, num_classes=5
        ),
        "GPT-2": lambda: transformers.GPT2LMHeadModel(transformers.GPT2Config(**size)),
        "Llama": lambda: transformers.LlamaForCausalLM(
            transformers.LlamaConfig(**size, intermediate_size=688, num_key_value_heads=2)
        ),
    }
    model = make[name]()
    cross_entropy = torch.nn.functional.cross_entropy

    def loss() -> torch.Tensor:
        if name == "ResNet-18":
            return cross_entropy(
                model(torch.randn(16 * batch, 3, 64, 64)), torch.randint(10, (16 * batch,))
            )
        if name == "LR-ASPP":
            scores = model(torch.randn(4 * batch, 3, 96, 96))["out"]
            return cross_entropy(scores, torch.randint(5, (4 * batch, 96, 96)))
        return model(tokens := torch.randint(2000, (8 * batch, 128)), labels=tokens).loss

    optimizer = (
        torch.optim.SGD(model.parameters(), 0.01, momentum=0.9, weight_decay=1e-4)
        if name == "ResNet-18"
        else torch.optim.AdamW(model.parameters())
    )
    seconds = []
    for _ in range(15):
        start = time.perf_counter()
        optimizer.zero_grad()
        loss().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        next(model.parameters()).flatten()[0].item()  # It waits for a GPU.
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[3:])


def in_a_process(device: str, variables: dict[str, str]) -> list[float]:
    """The seconds of each model's step."""
    command = [sys.executable, __file__, "--one", device]
    environment = os.environ | {"TRANSFORMERS_VERBOSITY": "error"} | variables
    return [float(line) for line in subprocess.check_output(command, env=environment).split()]


def print_table(build: Path, device: str) -> None:
    ways = {
        "Stock": {},
        "Portable": {
            "PYTHONPATH": str(build / "lib/twinrun/python"),
            "TWINRUN_KERNELS": "portable",
        },
    }
    if device == "cpu":
        ways["By variables"] = BY_VARIABLES
    print(f"| Model | {' | '.join(ways)} |\n|---|{'--:|' * len(ways)}")
    turns = [[in_a_process(device, way) for way in ways.values()] for _ in range(3)]
    for number, name in enumerate(MODELS):
        stock, *others = (
            statistics.median(turn[number] for turn in of_a_way)
            for of_a_way in zip(*turns, strict=True)
        )
        ratios = " | ".join(f"{each / stock:.2f}" for each in others)
        print(f"| {name} | {stock * 1e3:.0f} ms | {ratios} |", flush=True)


if sys.argv[1] == "--one":
    print(*(seconds_of_a_step(name, sys.argv[2]) for name in MODELS))
elif all(map(importlib.util.find_spec, ["torchvision", "transformers"])):
    print_table(Path(sys.argv[1]).resolve(), sys.argv[2])
else:
    print("NOT TIMED: the portable kernels' benchmark needs torchvision and Transformers.")
