"""Runs are called identical only for what was read, and the report says what a GPU would add."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from conftest import BIN
from script_support import PROGRAMS, PYTHON, command, commented_lines, free_port

TRAINING = """
import ctypes, os, sys, time, torch
torch.manual_seed(0)
model = torch.nn.Linear(64, 4)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
def train(x):
    optimizer.zero_grad()
    model(x).square().mean().backward()
    optimizer.step()
"""


def script(twinrun, text):
    (twinrun.folder / "train.py").write_text(TRAINING + text)
    return ["--", PYTHON, "train.py"]


@pytest.mark.cpu_only
def test_no_planted_difference_is_missed_and_no_clean_twin_diverges():
    checker = PROGRAMS.parent / "planted_check.py"
    words = [PYTHON, "-B", checker, BIN / "twinrun", "0", "30"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["found"] >= 24


@pytest.mark.cpu_only
def test_the_last_update_of_sharded_weights_is_read(twinrun):
    twinrun.env |= {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "WORLD_SIZE": "2"}
    ranks = 'RANK=1 "$@" & RANK=0 "$@" && wait $!'
    for name, scales in {"a": (1, 1), "tensor": (1, 2), "fsdp": (2, 1)}.items():
        words = ["sh", "-c", ranks, "sh", *command("sharded.py", *scales)[1:]]
        address = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
        twinrun("record", "-o", f"{name}.h5", "--", *words, **address)
    for name, step in (("fsdp", 1), ("tensor", 3)):
        report = twinrun.report("compare", "a.h5", f"{name}.h5")
        (origin,) = report["origins"]
        assert (origin["step"], origin["rank"]) == (step, 1)
        assert [origin["source"]] == list(commented_lines("sharded.py", "origin"))
        assert report["harmless"] == []
        assert {each["limit"] for each in report["caveats"]} <= {"side_threads"}


@pytest.mark.sanitized
def test_a_printed_time_and_an_unread_tensor_are_named_and_fail_strict(twinrun):
    text = """
train(torch.randn(8, 64))
print(torch.tensor(time.time(), dtype=torch.double).item())
torch.tensor([os.getpid()] * 2)
torch.ones(2, device="cpu").to_mkldnn().relu()
"""
    done = twinrun("run", "--strict", "-o", "s.h5", *script(twinrun, text), status=2)
    assert done.stdout.startswith("Identical in every bit that could be read, for 1 step")
    assert "--strict fails" in done.stderr
    report = twinrun.report("compare", "s.h5")
    assert [each["source"] for each in report["harmless"]] == ["train.py:13"]
    assert any("train.py:12" in note and "one number" in note for note in report["not_observed"])


def test_a_run_b_that_resumes_from_run_as_checkpoint_gets_no_all_clear(twinrun):
    text = """
data, first = torch.randn(20, 8, 64), 0
if os.path.exists("last.pt"):
    first, weights = torch.load("last.pt")
    model.load_state_dict(weights)
for step in range(first, 20):
    train(data[step])
    torch.save((step + 1, model.state_dict()), "last.pt")
"""
    options = ["--steps", 4, "-o", "s.h5", *script(twinrun, text)]
    assert twinrun.report("run", *options)["verdict"] == "identical"
    done = twinrun("run", "--in-place", *options, status=2)
    headline = "No verdict: run B resumed from last.pt, which run A had just written."
    assert done.stdout.startswith(headline)
    assert "empty output folder" in done.stdout


@pytest.mark.cpu_only
def test_an_op_after_a_raw_write_is_not_blamed_for_a_race(twinrun):
    text = """
x = torch.randn(64, 64)
ctypes.c_float.from_address(x.data_ptr() + 20).value = os.getpid()
train(x)
"""
    twinrun("run", "-o", "s.h5", *script(twinrun, text), status=1)
    first = twinrun.report("report", "s.h5")["first_difference"]
    assert (first["op"], first["cause"]) == ("aten::addmm", "unknown")
    assert "inputs that may differ too" in first["evidence"]


@pytest.mark.cpu_only
@pytest.mark.sanitized
def test_every_documented_race_is_listed_with_its_line_unless_it_is_emulated(twinrun):
    twinrun.env["OMP_NUM_THREADS"] = "1"  # Some of them race on a CPU too.
    program = PROGRAMS / "documented_races.py"
    lines = enumerate(program.read_text().splitlines(), 1)
    uses = {f"{program}:{number}" for number, line in lines if ": lambda: " in line}
    done = twinrun("run", "--strict", "-o", "s.h5", *command(program), status=2)
    assert "lacking []" in done.stderr
    assert "documented 0" not in done.stderr
    assert "Would race on a GPU" in done.stdout
    assert "have no twin" not in done.stdout
    assert {use["source"] for use in twinrun.report("report", "s.h5")["would_race"]} == uses

    twinrun("record", "--kernels", "shuffled", "-o", "shuffled.h5", *command(program))
    twinrun("record", "--kernels", "deterministic", "-o", "fixed.h5", *command(program))
    left = {use["op"] for use in twinrun.report("compare", "fixed.h5", "shuffled.h5")["would_race"]}
    assert {"aten::histc", "aten::convolution_backward"} <= left
    assert not left & {"aten::cumsum", "aten::_ctc_loss_backward", "aten::index_add"}


@pytest.mark.cpu_only
@pytest.mark.needs_library
def test_roi_align_is_blamed_under_shuffled_and_has_torchvisions_values(twinrun):
    if subprocess.run([PYTHON, "-c", "import torchvision"], check=False).returncode != 0:
        pytest.skip("torchvision is not installed")
    words = command("boxes.py")
    twinrun("run", "--kernels", "shuffled", "-o", "s.h5", *words, status=1)
    first = twinrun.report("report", "s.h5")["first_difference"]
    assert (first["cause"], first["switch"]) == ("accumulation-order", first["op"])
    assert [first["source"]] == list(commented_lines("boxes.py", "origin"))
    ours, theirs = (
        json.loads(twinrun("exec", "--kernels", f"{first['op']}={mode}", *words).stdout)
        for mode in ("deterministic", "stock")
    )
    assert ours != theirs  # Another kernel has run, which rounds differently.
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_exec_says_so_if_a_wrapper_hides_the_probe(twinrun):
    wrapper = f"PYTHONPATH= '{sys.executable}' -c 'raise SystemExit(3)'"
    words = ["exec", "--kernels", "deterministic", "--", "sh", "-c", wrapper]
    done = twinrun(*words, status=3, TMPDIR=str(twinrun.folder))
    assert "No kernel was switched" in done.stderr
    assert not list(twinrun.folder.iterdir())


@pytest.mark.cpu_only
@pytest.mark.parametrize("filter_", ["cat", "tr -d '\\n'"])
def test_the_launchers_memory_does_not_grow_with_the_output(twinrun, filter_):
    flood = f"yes {'x' * 999} | head -c 200M | {filter_}"
    words = [BIN / "twinrun", "record", "-o", "s.h5", "--", "sh", "-c", flood]
    launcher = subprocess.Popen(words, cwd=twinrun.folder, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(launcher.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 2  # It ran no PyTorch op.
    assert usage.ru_maxrss < 120 << 10
