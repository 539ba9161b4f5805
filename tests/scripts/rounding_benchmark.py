"""Judges harmless changes and planted bugs in models of timm and Transformers, and prints a table.

python tests/scripts/rounding_benchmark.py build/bin/twinrun [harmless] [bugs] [bfloat16]
                                                             [inference]
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAMS = Path(__file__).parent.resolve() / "programs"
PYTHON = os.environ.get("TWINRUN_PYTHON", sys.executable)

# The model and what both runs are given; then run B's changes.
HARMLESS = [
    ("resnet sgd", "channels_last"),
    ("resnet", "without_onednn"),
    ("resnet sgd", "float64"),
    ("resnet sgd", "bfloat16"),
    ("resnet", "wrapped fused_optimizer"),
    ("mobilenet sgd", "channels_last"),
    ("efficientnet", "channels_last"),
    ("convnext", "accumulated"),
    ("convnext", "bfloat16"),
    ("vit", "attention_by_hand"),
    ("vit", "norms_by_hand"),
    ("vit", "split_projections"),
    ("vit sgd", "compiled"),
    ("vit", "bfloat16"),
    ("swin", "attention_by_hand"),
    ("swin sgd", "accumulated"),
    ("gpt2", "attention_by_hand"),
    ("gpt2", "transposed_weights norms_by_hand"),
    ("gpt2", "bfloat16"),
    ("gpt2", "compiled"),
    ("llama", "attention_by_hand fused_optimizer"),
    ("llama", "accumulated"),
    ("llama bfloat16", "attention_by_hand"),
    ("mixtral", "attention_by_hand"),
    ("bert", "attention_by_hand"),
    ("bert", "float64"),
    ("bert", "bfloat16 accumulated"),
    ("t5", "accumulated"),
]

# The same, and where the bug is. It lies behind a harmless change, so that the bits differ anyway.
# The place is a step, a phase and a pattern for the module or, in an optimizer, for the setting.
# {} stands for the module that the change names.
BUGS = [
    ("vit", "attention_by_hand other_eps=blocks.3.norm1", "0 forward {}"),
    ("vit", "norms_by_hand tanh_gelu=blocks.2.mlp.act", "0 forward {}"),
    ("vit", "attention_by_hand other_scale=blocks.4.attn", "0 forward {}"),
    ("vit", "split_projections turned_weight=blocks.1.attn.proj", "0 forward {}"),
    ("vit", "attention_by_hand detached=blocks.3.mlp", "0 backward {}.*"),
    ("vit", "attention_by_hand smoothed", "0 forward "),
    ("vit", "accumulated undivided", "0 backward "),
    ("swin", "attention_by_hand relu=layers.2.blocks.3.mlp.act", "0 forward {}"),
    ("resnet sgd", "channels_last other_eps=layer3.0.bn1", "0 forward {}"),
    ("resnet sgd", "channels_last in_eval=layer2.1.bn2", "0 forward {}"),
    ("resnet sgd", "channels_last other_momentum=layer4.0.bn1", "0 forward {}"),
    ("resnet sgd", "channels_last detached=layer2.1.conv1", "0 backward layer2.1.*"),
    ("resnet sgd", "channels_last setting=weight_decay=1e-4", "0 optimizer weight_decay"),
    ("mobilenet sgd", "channels_last reflected=blocks.2.1.conv_dw", "0 forward {}"),
    ("convnext", "accumulated tanh_gelu=stages.1.blocks.0.mlp.act", "0 forward {}"),
    ("gpt2", "norms_by_hand no_mask=transformer.h.2.attn", "0 forward {}"),
    ("gpt2", "attention_by_hand dropout=transformer.h.1.mlp.dropout", "0 forward {}"),
    ("gpt2", "attention_by_hand never_zeroed", "1 backward .*"),
    ("gpt2", "attention_by_hand late_drop", "4 optimizer learning rate"),
    ("llama", "attention_by_hand other_scale=model.layers.2.self_attn", "0 forward {}"),
    ("llama", "accumulated other_eps=model.layers.1.input_layernorm", "0 forward {}"),
    ("llama", "attention_by_hand setting=eps=1e-6", "0 optimizer eps"),
    ("bert", "attention_by_hand frozen=bert.encoder.layer.1.output.dense", "0 backward {}"),
    ("bert", "attention_by_hand setting=weight_decay=0.1", "0 optimizer weight_decay"),
    ("t5", "accumulated detached=decoder.block.2.layer.2.DenseReluDense", "0 backward {}.*"),
]


PRETRAINED = ["distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
# Run A's way, run B's, and where the bug of run B's way is in either model.
INFERENCE = [
    ("generated", "scored", r". forward .*(wpe|rotary_emb)"),
    ("single", "padded", r"0 forward .*(h\.0\.attn|layers\.0\.self_attn)"),
    ("unmerged", "merged", r"0 forward .*(h\.2\.attn\.c_attn|layers\.1\.self_attn\.q_proj)"),
]


def judge(twinrun, program, of_a, of_b):
    a, b = ([PYTHON, str(PROGRAMS / program), *each.split()] for each in (of_a, of_b))
    with tempfile.TemporaryDirectory() as folder:
        options = ["--allow", "rounding", "--command-b", shlex.join(b), "--json", "-o", "s.h5"]
        words = [Path(twinrun).resolve(), "run", *options, "--", *a]
        done = subprocess.run(words, capture_output=True, text=True, check=False, cwd=folder)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["rounding"]


def place_of(beyond):
    names = ", ".join(value["name"] for value in beyond["values"])
    place = names if beyond["phase"] == "optimizer" else beyond["module"]
    return f"{beyond['step']} {beyond['phase']} {place or ''}"


def outcome(rounding, expected):
    if rounding["within"] is None:
        return rounding["undecided"]
    if rounding["within"]:
        power = f"{rounding['steps_with_power']} of {rounding['steps_compared']}"
        return f"{'MISSED' if expected else 'within'} | {rounding['resolution']:.0e} | {power}"
    beyond = rounding["first_beyond"]
    found = "found" if expected and re.fullmatch(expected, place_of(beyond)) else "ELSEWHERE"
    floors = beyond["distance"] / beyond["floor"] if beyond.get("distance") else float("inf")
    verdict = found if expected else "FALSE ALARM"
    return f"{verdict} | {place_of(beyond)} | {floors:.2g} floors | {beyond['certainty']}"


def cases_of(part):
    """The program, run A's arguments, run B's, and the place of the bug."""
    if part == "inference":
        return [
            ("inference.py", f"{model} {dtype} {a}", f"{model} {dtype} {b} {bug}", bug and place)
            for model in PRETRAINED
            for dtype in ("float32", "bfloat16")
            for a, b, place in INFERENCE
            for bug in ("", "bug")
        ]
    if part == "harmless":
        return [("architectures.py", both, f"{both} {change}", None) for both, change in HARMLESS]
    extra = " bfloat16" if part == "bfloat16" else ""
    return [
        ("architectures.py", both, f"{both} {bug}{extra}", place.format(bug.split("=")[-1]))
        for both, bug, place in BUGS
    ]


if __name__ == "__main__":
    for part in sys.argv[2:] or ["harmless", "bugs", "bfloat16", "inference"]:
        for program, a, b, expected in cases_of(part):
            began = time.monotonic()
            rounding = judge(sys.argv[1], program, a, b)
            way = f"{rounding['floor_from']} | {time.monotonic() - began:.0f} s"
            print(f"| {b} | {outcome(rounding, expected)} | {way} |", flush=True)
