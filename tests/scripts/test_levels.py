"""Cheap levels find that runs part, and running them again says where and with which values."""

import json
import re
import shlex
import zipfile

import h5py
import pytest
from script_support import PYTHON, command, commented_lines

LINES = {name: line for line, name in commented_lines("late.py", r"[a-z_]+").items()}
DIAGNOSIS = ("step", "phase", "op", "module", "source", "cause", "change_at", "values")

launchers_work = pytest.mark.searches
pytestmark = pytest.mark.usefixtures("common_folder")


def twins(*arguments):
    run_b = "SIDE=b " + shlex.join(map(str, command("late.py", *arguments)[1:]))
    return ["-o", "s.h5", "--command-b", run_b, *command("late.py", *arguments)]


def diagnosis_of(report):
    return {field: report["first_difference"][field] for field in DIAGNOSIS}


def test_every_level_compares_with_every_other_at_the_coarser_one(twinrun):
    for level in ("state", "layers", "ops"):
        twinrun("record", "--level", level, "-o", f"{level}.h5", *command("late.py", 6))
    for a, b, level in [
        ("state", "ops", "state"),
        ("ops", "layers", "layers"),
        ("layers", "state", "state"),
    ]:
        report = twinrun.report("compare", f"{a}.h5", f"{b}.h5")
        assert (report["verdict"], report["level"]) == ("identical", level)
        assert report["steps_compared"] == 6
    text = twinrun("compare", "state.h5", "ops.h5").stdout
    assert text.startswith("Identical in every bit of the losses, batches and weights for 6 steps")
    twinrun("compare", "--strict", "state.h5", "ops.h5", status=2)
    assert "level ops" in twinrun.refusal("compare", "--allow", "rounding", "state.h5", "ops.h5")


@pytest.mark.sanitized
def test_a_race_at_level_state_gets_the_diagnosis_of_level_ops(twinrun):
    options = ["--kernels", "aten::index_add=shuffled", "--schedule-seed", 1, "-o", "s.h5"]
    program = command("late.py", 30, "race", 20)
    report = twinrun.report("run", "--level", "state", *options, *program)
    first = report["first_difference"]
    assert (first["step"], first["op"], first["source"]) == (20, "aten::index_add", LINES["race"])
    assert (first["cause"], report["emulated"]) == ("accumulation-order", True)
    assert (report["zoom"]["outcome"], report["steps_compared"]) == ("same_runs", 30)
    assert [each["kind"] for each in report["origin_values"]["operands"]] == ["outputs"]
    assert twinrun.report("report", "s.h5") == report


@launchers_work
@pytest.mark.parametrize(("fault", "step"), [("early_draw", 10), ("rate", 30)])
def test_zooming_in_finds_what_a_full_recording_finds(twinrun, fault, step):
    options = ["--tensors", "none", *twins(40, fault, 30)]
    zoomed = twinrun.report("run", "--level", "state", *options)
    assert diagnosis_of(zoomed) == diagnosis_of(twinrun.report("run", *options))
    assert zoomed["first_difference"]["step"] == step
    assert zoomed["zoom"]["first_parted_at"] == 30


@launchers_work
def test_a_difference_that_moves_is_followed(twinrun):
    options = ["--level", "layers", "--tensors", "none"]
    report = twinrun.report("run", *options, *twins(40, "wandering", 10))
    assert (report["zoom"]["outcome"], report["zoom"]["first_parted_at"]) == ("other_runs", 10)
    first = report["first_difference"]
    assert (first["step"], first["source"]) == (17, LINES["token"])


@launchers_work
def test_a_difference_that_hides_is_said_to_and_keeps_its_verdict(twinrun):
    text = twinrun("run", "--level", "state", *twins(12, "only_once", 5), status=1).stdout
    assert text.startswith("Diverged at step 5")
    assert "Recording can change a race's timing" in text


@launchers_work
def test_stored_recordings_print_the_command_that_zooms_in(twinrun, common_folder):
    twinrun("run", "--level", "state", "--no-zoom", *twins(12, "token", 7), status=1)
    assert (common_folder / "starts.txt").read_text() == "xx"
    advice = twinrun("compare", "s.h5", status=1).stdout
    words = shlex.split(re.search("the op and the line: twinrun (.*)", advice)[1])
    assert words[:7] == ["run", "--level", "state", "--detail", "5:9", "--steps", "10"]
    first = twinrun.report(words[0], "--no-zoom", *words[1:])["first_difference"]
    assert (first["step"], first["source"], first["cause"]) == (7, LINES["token"], "data")
    with h5py.File(twinrun.folder / "zoom.h5") as session:
        assert sorted(session["runs/a/tensors/1/output"]) == ["5", "6", "7", "8", "9"]


@launchers_work
def test_the_values_at_a_late_origin_are_kept_before_those_of_equal_steps(twinrun):
    text = twinrun("run", "--budget", "1MB", *twins(10, "token", 5), status=1).stdout
    assert "at sample 1, position 20: 417 in run A, 88 in run B" in text
    with h5py.File(twinrun.folder / "s.h5") as session:
        assert session["closer_look/b/inputs/0"][1, 20] == 88
        assert "tensors" not in session["runs/a"]
    twinrun("export", "s.h5", "--plot", "tensor", "-o", "tensor.csv")
    assert len((twinrun.folder / "tensor.csv").read_text().splitlines()) > 32
    # The second pair, which ended at step 5, has not replaced the checkpoint of step 8.
    with zipfile.ZipFile(twinrun.folder / "s.files/b/last.pt") as saved:
        assert b"K\x08" in saved.read("last/data.pkl")


@launchers_work
def test_values_that_do_not_come_again_are_labelled(twinrun):
    report = twinrun.report("run", "-o", "s.h5", *command("late.py", 6, "token_by_chance", 3))
    assert report["origin_values"]["are_from_other_runs"]
    assert report["origin_values"]["operands"][0]["at"][0] == 1


@launchers_work
def test_both_runs_end_some_steps_after_they_part(twinrun):
    options = ["--no-zoom", "--stop-after", 3]
    report = twinrun.report("run", *options, *twins(10**9, "token", 4))
    assert (report["steps_compared"], report["interrupted"]) == (8, False)


@launchers_work
def test_without_a_loss_level_state_gives_no_all_clear(twinrun):
    infers = "import torch; torch.manual_seed(0); torch.nn.Linear(2, 2)(torch.ones(2))"
    options = ["--json", "--level", "state", "-o", "s.h5"]
    done = twinrun("run", *options, "--", PYTHON, "-c", infers, status=2)
    assert json.loads(done.stdout)["verdict"] == "inconclusive"
