"""An all-clear covers what the runs printed and wrote."""

import json
import re
import subprocess
import sys

import pytest
from conftest import BIN
from script_support import PROGRAMS, PYTHON

pytestmark = pytest.mark.searches

TRAINING = """import os, random, sys, threading, torch
torch.manual_seed(0)
model = torch.nn.Linear(4, 3)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
is_new = sys.argv[1:] == ["new"]
x = torch.randn(4, 64, 4) * (1 / 3) if is_new else torch.randn(4, 64, 4) / 3
for step in range(STEPS):
    optimizer.zero_grad(), model(x[step]).square().mean().backward(), optimizer.step()
"""


def script(twinrun, ending, steps="4"):
    (twinrun.folder / "train.py").write_text(TRAINING.replace("STEPS", steps) + ending)
    return ["-o", "s.h5", "--", PYTHON, "train.py"]


def judge(twinrun, ending, status, steps="4"):
    options = ["--json", "--allow", "rounding", "--command-b", f"'{PYTHON}' train.py new"]
    done = twinrun("run", *options, *script(twinrun, ending, steps), status=status)
    return json.loads(done.stdout)["rounding"]


def test_generated_programs_pass_only_if_their_own_hashes_agree():
    checker = PROGRAMS.parent / "planted_outputs.py"
    words = [sys.executable, checker, BIN / "twinrun", PYTHON, "0", "10"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {"clean": 10, "found": 10}


@pytest.mark.parametrize("level", ["ops", "state"])
def test_a_saved_value_is_named_by_file_and_key_and_the_session_keeps_that(twinrun, level):
    ending = (
        "torch.save({'model': model.state_dict(), 'classes': [str(random.random())]}, 'last.pt')"
    )
    lines = twinrun("run", "--level", level, *script(twinrun, ending), status=1).stdout.splitlines()
    assert lines[0].startswith(
        "The results differ: they write other contents to last.pt, at classes.0"
    )
    assert lines[1].startswith("What the model computed was identical in every bit for 4 steps.")
    for verb in ("report", "compare"):
        output = twinrun.report(verb, "s.h5")["outputs"][0]
        assert (output["name"], output["differs"], output["where"]) == (
            "last.pt",
            True,
            "classes.0",
        )


def test_both_printed_lines_are_quoted_and_fix_finds_the_seed(twinrun):
    target = script(twinrun, "print('mean return', torch.tensor([random.random()]).mean().item())")
    lines = twinrun("run", *target, status=1).stdout.splitlines()
    assert [line.rpartition(" ")[0] for line in lines[2:4]] == [
        "Run A: mean return",
        "Run B: mean return",
    ]
    assert twinrun("fix", "--repeats", 2, *target).stdout.startswith("Fixed with random.seed(0).")


def test_two_recordings_are_compared_in_what_they_printed(twinrun):
    target = script(twinrun, "print('picked', os.urandom(8).hex())")[2:]
    for name in ("a.h5", "b.h5"):
        twinrun("record", "-o", name, *target)
    assert twinrun.report("compare", "a.h5", "b.h5")["outputs"][0]["differs"]


def test_a_file_that_only_one_run_writes_is_a_difference(twinrun, common_folder):
    ending = """mark = os.environ["COMMON_FOLDER"] + "/mark"
open("best.txt" if os.path.exists(mark) else mark, "w").close()"""
    assert "only run B writes best.txt" in twinrun("run", *script(twinrun, ending), status=1).stdout
    assert (common_folder / "mark").exists()


def test_a_model_on_a_thread_is_recorded_with_its_layers_and_lines(twinrun):
    text = """import os, threading, torch
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Tanh())
def generate():
    model(torch.ones(4))
    model(torch.ones(4) * os.getpid())
(thread := threading.Thread(target=generate)).start()
thread.join()"""
    (twinrun.folder / "serve.py").write_text(text)
    report = twinrun.report("run", "--no-zoom", "-o", "s.h5", "--", PYTHON, "serve.py")
    assert report["first_difference"]["source"] == "serve.py:6"
    assert report["layers"][0]["name"] == "0"


def test_work_that_was_done_elsewhere_gets_no_all_clear(twinrun):
    text = """import os, torch
from concurrent.futures import ThreadPoolExecutor
torch.ones(2).sum()
with ThreadPoolExecutor(2) as pool:
    list(pool.map(lambda _: torch.full([2], os.getpid()).sin().cos().exp(), range(8)))"""
    (twinrun.folder / "pool.py").write_text(text)
    done = twinrun("run", "-o", "s.h5", "--", PYTHON, "pool.py", status=2)
    assert done.stdout.startswith("No verdict: most of the work was done in other processes")


@pytest.mark.parametrize(
    ("ending", "output"),
    [
        ("print('score', model(x[0]).softmax(int(is_new)).max().item())", "(printed)"),
        ("torch.save({'ema': model.weight * (0.9 if is_new else 0.99)}, 'ema.pt')", "ema.pt"),
    ],
)
def test_a_wrong_output_is_beyond_rounding(twinrun, ending, output):
    beyond = judge(twinrun, ending, status=1)["first_beyond"]
    assert beyond["facts"]["output"] == output
    assert beyond["distance"] > 1000 * beyond["floor"]


def test_outputs_that_only_round_differently_pass(twinrun):
    ending = "print(model(x[0]).sum().item())\ntorch.save(model(x[0]), 'y.pt')"
    rounding = judge(twinrun, ending, status=0)
    assert rounding["outputs_judged"] > 0 == rounding["outputs_not_judged"]


def test_a_version_that_stops_early_gets_no_answer(twinrun):
    assert judge(twinrun, "", status=2, steps="2 if is_new else 4")["undecided"] == "other_lengths"


def test_a_lost_seed_sets_no_floor(twinrun):
    ending = """import numpy as np
rng = np.random.default_rng(None if is_new else 0)
for step in range(2):
    batch = torch.from_numpy(rng.normal(size=(64, 4))).float()
    optimizer.zero_grad(), model(batch).square().mean().backward(), optimizer.step()"""
    rounding = judge(twinrun, ending, status=1)
    assert (rounding["first_beyond"]["step"], rounding["not_repeating"]) == (4, ["B"])


def test_lines_that_differ_stand_side_by_side_but_are_not_passed_on(twinrun):
    ending = """noise = random.random()
model(torch.full([4], noise)).sum().backward(), optimizer.step()
print("pati" + "ent", noise)
"""
    text = twinrun("run", "--no-zoom", *script(twinrun, ending), status=1).stdout
    assert re.search(r"The printed text, at line 1 +patient \S+ +patient \S+\n", text)
    for name in "report.md", "report.html":
        twinrun("export", "s.h5", "--plot", "summary", "-o", name)
        report = (twinrun.folder / name).read_text()
        assert "The printed text, at line 1" in report
        assert "patient" not in report
