"""Explaining and fixing a user's script, and training with the fix."""

import json
import subprocess
import sys

import numpy as np
import pytest
from script_support import PYTHON, command

LOOP = """
model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(2):
    model(batch()).sum().backward()
    optimizer.step()
"""


def script(twinrun, text):
    (twinrun.folder / "train.py").write_text("import torch\n" + text)
    return ["--", PYTHON, "train.py"]


def fix(twinrun, *arguments, status, **env):
    return json.loads(twinrun("fix", "--json", *arguments, status=status, **env).stdout)


@pytest.mark.sanitized
def test_three_origins_are_fixed_one_by_one_and_no_other_op_is_touched(twinrun):
    options = ["--time", "--kernels", "shuffled", "--repeats", 2]
    report = fix(twinrun, *options, *command("races.py"), status=0)
    assert (report["fixed"], report["verdict"], report["emulated"]) == (True, "identical", True)
    assert list(report["kernels"]) == [
        "aten::scatter_add",
        "aten::upsample_bicubic2d_backward",
        "aten::reflection_pad2d_backward",
    ]
    assert report["fix"]["attempts"][0]["origin"]["op"] == "races::gather_up"
    assert (report["fix"]["variables"], report["fix"]["identical_pairs"]) == ({}, 2)
    assert report["fix"]["step_time"]["steps"] == 4
    assert report["session"] is None
    assert list(twinrun.folder.iterdir()) == []


@pytest.mark.searches
def test_the_line_to_train_with_keeps_the_kernels_that_were_given(twinrun):
    given = "shuffled,scatter_add=deterministic,reflection_pad2d_backward=deterministic"
    options = ["--kernels", given, "--repeats", 2, "--steps", 1]
    text = twinrun("fix", *options, *command("races.py")).stdout
    assert text.startswith("Fixed with --kernels upsample_bicubic2d_backward=deterministic.")
    assert "`twinrun fix --time` measures" in text
    line = next(line for line in text.splitlines()[:8] if line.startswith("Train with: "))
    assert (line.count("=deterministic"), "shuffled" in line) == (3, False)


@pytest.mark.searches
def test_a_remedy_under_which_the_script_fails_is_not_credited_and_the_search_goes_on(twinrun):
    text = """import os
assert os.environ["PYTHONHASHSEED"] != "0"
torch.manual_seed(0)
order = [float(name) for name in set(map(str, range(40)))]
batch = lambda: torch.tensor(order).view(10, 4)"""
    other = ["--command-b", f"PYTHONHASHSEED=2 {PYTHON} train.py"]
    report = fix(twinrun, *other, *script(twinrun, text + LOOP), status=0, PYTHONHASHSEED="1")
    attempts = [(each["worked"], each["broke_the_run"]) for each in report["fix"]["attempts"]]
    assert attempts == [(False, True), (True, False)]


@pytest.mark.searches
def test_a_tested_cause_is_fixed_within_eight_starts(twinrun, common_folder):
    text = """import os, random, time
print(file=open(os.environ["COMMON_FOLDER"] + "/starts", "a"), flush=True)
name = random.random()
torch.manual_seed(0)
batch = lambda: torch.ones(4) * (time.time() % 1)"""
    found = fix(twinrun, *script(twinrun, text + LOOP), status=0)["fix"]
    assert [(each["kind"], each["subject"]) for each in found["edits"]] == [
        ("constant", "train.py:6")
    ]
    assert len(found["attempts"]) == 1
    assert len((common_folder / "starts").read_text()) <= 8


@pytest.mark.searches
def test_a_difference_that_nothing_removes_has_its_line_named(twinrun):
    text = """torch.manual_seed(0)
batch = lambda: torch.ones(4) * int.from_bytes(open("/dev/urandom", "rb").read(3), "big")"""
    target = ["--steps", 1, *script(twinrun, text + LOOP)]
    done = twinrun("fix", *target, status=1, OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    assert done.stdout.startswith("Not fixed: no kernel will help.")
    assert "no recorded input explains it" in done.stdout
    assert "What was tried" not in done.stdout
    assert "First differs at train.py:3" in done.stdout


@pytest.mark.cpu_only
def test_seeds_and_a_sorted_listing_are_tried_unwritten_and_a_false_lead_is_not(twinrun):
    text = """import os, random, tempfile, numpy as np
noise = np.random.default_rng().random()
name_of_run = random.random()
with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:  # tmpfs lists by age.
    for name in random.SystemRandom().sample(range(40), 40):
        open(f"{folder}/{name}", "w").close()
    order = [float(entry.name) for entry in os.scandir(folder)]
batch = lambda: torch.tensor([each + noise for each in order]).view(10, 4)"""
    target = ["--repeats", 2, "--steps", 1, "-o", "s.h5", *script(twinrun, text + LOOP)]
    found = fix(twinrun, *target, status=0)["fix"]
    edits = [(each["kind"], each["subject"]) for each in found["edits"]]
    assert sorted(edits) == [
        ("seed", "train.py:3"),
        ("seed_global", "torch"),
        ("sort", "train.py:8"),
    ]
    assert len(found["attempts"]) == 3
    assert "as in default_rng(0)." in twinrun("report", "s.h5").stdout
    assert (twinrun.folder / "train.py").read_text().endswith(text + LOOP)


@pytest.mark.searches
def test_two_machines_get_the_portable_kernels_and_keep_their_variables(twinrun):
    target = command("variants.py")
    other = "OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 OPENBLAS_CORETYPE=Nehalem"
    options = [
        "--repeats",
        2,
        "--steps",
        1,
        "--command-b",
        f"{other} {PYTHON} {target[-1]}",
        *target,
    ]
    found = fix(twinrun, *options, status=0, OMP_NUM_THREADS="2", MKL_NUM_THREADS="2")["fix"]
    assert (found["kernels_for_training"], found["variables"]) == ("portable", {})


@pytest.mark.parametrize("text", ["python 'open", "python a.py | tee", "python $(date)"])
def test_a_second_command_that_is_more_than_words_is_refused(twinrun, text):
    words = ["run", "--command-b", text, "-o", "s.h5", "--", PYTHON, "a.py"]
    assert "Cannot split" in twinrun.refusal(*words)


@pytest.mark.searches
@pytest.mark.real_start
def test_the_order_of_a_set_is_fixed_by_the_hash_seed(twinrun):
    text = """
torch.manual_seed(0)
order = [float(name) for name in set(map(str, range(40)))]
batch = lambda: torch.tensor(order).view(10, 4)"""
    arguments = ["--repeats", 2, "-o", "s.h5", *script(twinrun, text + LOOP)]
    report = fix(twinrun, *arguments, status=0, PYTHONHASHSEED="random")
    assert (report["kernels"], report["fix"]["variables"]) == ({}, {"PYTHONHASHSEED": "0"})
    assert "Train with: PYTHONHASHSEED=0 " in twinrun("report", "s.h5").stdout


@pytest.mark.sanitized
def test_a_reproducer_makes_the_very_call_with_its_strides_and_types(twinrun):
    text = """
torch.manual_seed(0)
values = torch.randn(3, 500, 2).bfloat16()[..., 0].t()
sums = torch.ones(4, 3, dtype=torch.bfloat16).index_put_((torch.randint(4, (500,)),), values)
torch.save(values, "values.pt")
"""
    options = ["--kernels", "shuffled", "--explain", "-o", "s.h5"]
    report = json.loads(twinrun("run", "--json", *options, *script(twinrun, text), status=1).stdout)
    (replays,) = report["explanation"]["replays"]
    assert (replays["contested_cells"], replays["differing_elements"]) == (12, 12)
    assert replays["float64_errors"] is None

    twinrun("export", "s.h5", "--reproducer", "bug")
    assert "not empty" in twinrun.refusal("export", "s.h5", "--reproducer", "bug")
    assert np.array_equal(np.load(twinrun.folder / "bug/self_0.npy"), np.full((4, 3), 0x3F80))
    check = """
import runpy, sys, torch
given = []
class Watch(torch.utils._python_dispatch.TorchDispatchMode):
    def __torch_dispatch__(self, op, types, arguments, options=None):
        given.extend(arguments[2:3] if "index_put" in str(op) else [])
        return op(*arguments, **options or {})
sys.exit = print
with Watch():
    runpy.run_path("bug/reproduce.py")
values = torch.load("s.files/a/values.pt")
assert len(given) == 20 and given[0].stride() == values.stride() and given[0].equal(values)
"""
    done = subprocess.run([PYTHON, "-c", check], cwd=twinrun.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "emulated" in done.stdout


@pytest.mark.parametrize(
    ("scale", "words"),
    [("1 if runs < 3 else 2", "not reached again"), ("runs", "The origin is no kernel")],
)
def test_an_origin_that_cannot_be_replayed_is_said_to_be_so(twinrun, common_folder, scale, words):
    text = f"""
import pathlib
with open("{common_folder}/runs", "a") as tally:
    tally.write("x")
runs = len(pathlib.Path("{common_folder}/runs").read_text())
torch.manual_seed(0)
torch.zeros(2).index_add(0, torch.randint(2, (4000,)), torch.randn(4000) * ({scale}))
"""
    options = ["--kernels", "shuffled", "--schedule-seed", 1, "--explain", "-o", "s.h5"]
    assert words in twinrun("run", *options, *script(twinrun, text), status=1).stdout
    assert words in twinrun.refusal("export", "s.h5", "--reproducer", "bug")


def test_a_later_copy_that_differs_overturns_identical_twins(twinrun, common_folder):
    text = """
import os
runs = os.environ["COMMON_FOLDER"]
number = len(os.listdir(runs))
open(f"{runs}/{number}", "w").close()
torch.manual_seed(0)
batch = lambda: torch.ones(4) * (number == 2)"""
    done = twinrun("run", "--repeats", 3, "-o", "s.h5", *script(twinrun, text + LOOP), status=1)
    assert "1 of the 2 other copies parted" in done.stdout
    assert twinrun.report("compare", "s.h5")["verdict"] == "diverged"


@pytest.mark.real_start
def test_exec_runs_what_pytorch_refuses_records_nothing_and_keeps_the_status(twinrun):
    text = """
torch.use_deterministic_algorithms(True)
values, cells = torch.tensor([[[[1.0, 2.0]]]]), torch.tensor([[[[3, 3]]]])
print(torch.nn.MaxUnpool2d(2)(values, cells).sum().item(), input())
raise SystemExit(7)
"""
    target = script(twinrun, text)
    process = twinrun.start(
        "exec", "--kernels", "deterministic", *target, popen={"stdin": subprocess.PIPE}
    )
    assert (*process.communicate("typed\n"), process.returncode) == ("2.0 typed\n", "", 7)
    assert "deterministic" in twinrun("exec", "--kernels", "stock", *target, status=1).stderr
    assert [path.name for path in twinrun.folder.iterdir()] == ["train.py"]


@pytest.mark.parametrize(
    ("options", "letter"), [("-I", "I"), ("-uE", "E"), ("-W ignore -X utf8 -S", "S")]
)
def test_exec_refuses_a_python_that_would_not_load_the_kernels(twinrun, options, letter):
    command = ["exec", "--kernels", "deterministic", "--", sys.executable]
    assert f"-{letter} hides twinrun" in twinrun.refusal(*command, *options.split(), "-c", "")
    harmless = ["-Wignore::SyntaxWarning", "-c", "print('ran')", *options.split()]
    assert twinrun(*command, *harmless).stdout == "ran\n"
