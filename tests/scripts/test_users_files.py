"""No run of a diagnosis changes the user's files, and those of runs A and B are not lost."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys

import pytest
from conftest import BIN, state_of
from script_support import PROGRAMS, PYTHON, command

SAVING = command("saving.py")
SAVED = ["step-2.pt", "step-4.pt", "step-6.pt"]


@pytest.fixture
def project(twinrun):
    """Holds a finished job, which the test must leave as it is. Sessions go beside it."""
    twinrun.folder /= "project"
    (twinrun.folder / "out").mkdir(parents=True)
    for name in ("step-2.pt", "old.pt"):
        (twinrun.folder / "out" / name).write_text("finished")
    before = state_of(twinrun.folder)
    yield twinrun.folder
    assert state_of(twinrun.folder) == before


def saved_in(folder):
    return sorted(os.listdir(folder / "out"))


@pytest.mark.real_start
@pytest.mark.searches
def test_both_runs_keep_their_files_and_the_trials_leave_none(twinrun, project, tmp_path):
    done = twinrun("run", "-o", "../s.h5", *SAVING, NOISE="1", status=1)
    assert "Testing its cause: trial 2" in done.stderr
    for run in "AB":
        assert f"{run}| finds ['old.pt', 'step-2.pt'] tracker None" in done.stderr
        assert f"What run {run} wrote is in ../s.files/{run.lower()}\n" in done.stdout
        assert saved_in(tmp_path / "s.files" / run.lower()) == SAVED
    assert sorted(os.listdir(tmp_path)) == ["project", "s.files", "s.h5"]
    assert twinrun("report", "../s.h5", status=1).stdout == done.stdout
    twinrun("compare", "../s.files/a/out/step-2.pt", "../s.files/b/out/step-2.pt")
    twinrun("compare", "../s.files/a/out/step-6.pt", "../s.files/b/out/step-6.pt", status=1)


@pytest.mark.searches
def test_files_are_replaced_only_together_with_their_session(twinrun, project, tmp_path):
    record = ["record", "-o", "../s.h5", "--steps"]
    twinrun(*record, 5, *SAVING)
    twinrun(*record, 3, *SAVING)
    assert saved_in(tmp_path / "s.files/a") == SAVED[:1]
    (tmp_path / "s.h5").rename(tmp_path / "good.h5")
    assert "is now ../s-earlier.files" in twinrun(*record, 5, *SAVING).stderr
    assert saved_in(tmp_path / "s-earlier.files/a") == SAVED[:1]
    assert saved_in(tmp_path / "s.files/a") == SAVED[:2]


@pytest.mark.searches
def test_run_b_of_another_command_resumes_from_what_run_a_wrote(twinrun, project):
    resuming = shlex.join([*map(str, SAVING[1:]), "resume"])
    done = twinrun("run", "--json", "--command-b", resuming, "-o", "../s.h5", *SAVING)
    assert f"B| finds {SAVED}" in done.stderr
    assert json.loads(done.stdout)["step_offset"] == 2


@pytest.mark.searches
def test_in_place_is_for_the_two_runs_and_never_for_a_control(twinrun):
    plain = twinrun.folder / "plain"
    plain.mkdir()
    subprocess.run(SAVING[1:], cwd=plain, env=twinrun.env | {"OTHER": "1"}, check=True)
    other = ["--command-b", "OTHER=1 " + shlex.join(map(str, SAVING[1:]))]
    report = json.loads(
        twinrun(
            "run", "--json", "--in-place", "--allow", "rounding", *other, "-o", "s.h5", *SAVING
        ).stdout
    )
    assert (report["rounding"]["floor_from"], report["files"]) == ("control runs", [])
    for name in SAVED:
        twinrun("compare", f"plain/out/{name}", f"out/{name}")


@pytest.mark.searches
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_search_that_is_cut_off_leaves_the_pair_that_diverged(twinrun, project, tmp_path, ending):
    launcher = twinrun.start("fix", "--repeats", 3, "-o", "../s.h5", *SAVING, NOISE="1")
    lines = iter(launcher.stderr.readline, "")
    assert any("tracker disabled" in line for line in lines)
    assert any("confirming with pair 2" in line for line in lines)
    launcher.send_signal(ending)
    launcher.communicate()
    report = json.loads(twinrun("report", "../s.h5", "--json", status=None).stdout)
    assert (report["verdict"], report["first_difference"]["step"]) == ("diverged", 3)
    assert not any("trial with" in run["settings"] for run in report["runs"])
    assert sorted(os.listdir(tmp_path)) == ["project", "s.h5"]


@pytest.mark.searches
def test_the_runs_of_a_fix_say_what_was_changed_wherever_they_go(twinrun, project):
    twinrun("fix", "--repeats", 2, "-o", "../s.h5", *SAVING, NOISE="1")
    text = twinrun("compare", "../s.h5").stdout
    assert re.match(r"A trial with a fixed seed at \S+saving.py:\d+\. Identical", text)
    assert "This pair of runs repeats" not in text


@pytest.mark.searches
def test_without_a_supervisor_the_first_pair_stands_alone(twinrun, project):
    without = [sys.executable, PROGRAMS.parents[1] / "cli/programs/without.py", "seccomp"]
    done = subprocess.run(
        [*without, BIN / "twinrun", "run", "-o", "../s.h5", *SAVING],
        cwd=project,
        env=twinrun.env | {"NOISE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("Diverged at step 3")
    assert "tensors were not kept. twinrun makes no runs of its own here" in done.stdout


@pytest.mark.cpu_only
@pytest.mark.needs_library
@pytest.mark.real_start  # Its safetensors needs the seccomp filter.
def test_a_trainer_rotates_its_own_checkpoints_and_not_the_users(twinrun, tmp_path):
    twinrun.folder /= "project"
    (twinrun.folder / "out/checkpoint-1").mkdir(parents=True)
    (twinrun.folder / "out/checkpoint-1/model.safetensors").write_text("finished")
    before = state_of(twinrun.folder)
    twinrun("record", "--steps", 7, "-o", "../s.h5", *command("rotating_trainer.py"))
    assert state_of(twinrun.folder) == before
    assert saved_in(tmp_path / "s.files/a") == ["checkpoint-4", "checkpoint-6"]
    assert (tmp_path / "s.files/a/out/checkpoint-6/model.safetensors").stat().st_size > 0


@pytest.mark.real_start
def test_what_the_probe_wraps_still_pickles_and_keeps_its_signature(twinrun):
    done = twinrun("record", "-o", "s.h5", "--", PYTHON, PROGRAMS / "wrapped_functions.py")
    assert int(re.search(r"A\| checked (\d+)", done.stderr)[1]) > 100
