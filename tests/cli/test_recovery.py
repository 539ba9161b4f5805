"""Whatever ends a recording, its whole steps can be opened, and say that they were cut off."""

import json
import os
import random
import resource
import signal
import time

import pytest
from conftest import is_running
from recording_support import (
    ENDLESS,
    children_of,
    journals,
    kill_launcher,
    start_recording,
    wait_for,
    whole_steps,
)

KILLS = int(os.environ.get("TWINRUN_KILLS", "6"))


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_at_any_moment_keeps_every_whole_step(twinrun, seed):
    launcher = start_recording(twinrun)
    time.sleep(random.Random(seed).uniform(0, 0.4))
    if seed % 3 == 2:
        least = [whole_steps(journal) for journal in journals(twinrun)]
        os.kill(int(children_of(launcher)[seed % 2]), signal.SIGKILL)
        launcher.communicate()
        assert launcher.returncode == 2
    else:
        kill_launcher(launcher)
        least = [whole_steps(journal) for journal in journals(twinrun)]

    report = json.loads(twinrun("report", "s.h5", "--json", status=2).stdout)
    steps = [run["steps"] for run in report["runs"]]
    assert (report["verdict"], report["interrupted"]) == ("inconclusive", True)
    assert steps == least or (seed % 3 == 2 and steps[0] >= least[0] and steps[1] >= least[1])
    assert [path.name for path in twinrun.folder.iterdir()] == ["s.h5"]
    again = json.loads(twinrun("compare", "s.h5", "--json", status=2).stdout)
    assert again["steps_compared"] == min(steps)


def test_a_live_recording_is_left_alone_and_an_earlier_file_survives_a_dead_one(twinrun, session):
    launcher = start_recording(twinrun)
    assert "is being recorded right now" in twinrun.refusal("report", "s.h5")
    (twinrun.folder / "s.h5").write_bytes(session.read_bytes())
    assert "this is the earlier file" in twinrun("report", "s.h5", status=1).stderr

    kill_launcher(launcher)
    assert "as s-interrupted.h5" in twinrun("report", "s.h5", status=1).stderr
    assert (twinrun.folder / "s.h5").read_bytes() == session.read_bytes()
    assert "cut off" in twinrun("report", "s-interrupted.h5", status=2).stdout


def test_a_kill_during_further_copies_keeps_the_twins_whole(twinrun):
    options = ["--set", "blocks=3", "--steps", 2, "--repeats", 1000, "-o", "s.h5"]
    launcher = twinrun.start("run", "interpolate", *options)
    assert "Running copy 3" in launcher.stderr.readline()
    kill_launcher(launcher)
    report = twinrun.report("report", "s.h5")
    assert (report["verdict"], report["steps_compared"], report["repeats"]) == ("diverged", 2, None)
    assert [path.name for path in twinrun.folder.iterdir()] == ["s.h5"]


def test_two_launchers_with_one_output_do_not_mix(twinrun):
    options = ["interpolate", "--set", "blocks=3", "--no-explain", "-o", "s.h5"]
    launchers = [twinrun.start("run", *options, "--seed", n, "--steps", 3 + n) for n in (0, 1)]
    for launcher in launchers:
        launcher.communicate()
        assert launcher.returncode == 1
    report = twinrun.report("compare", "s.h5")
    assert {run["settings"]["seed"] for run in report["runs"]} == {
        str(report["steps_compared"] - 3)
    }
    assert [path.name for path in twinrun.folder.iterdir()] == ["s.h5"]


def test_no_process_of_a_run_outlives_a_killed_launcher(twinrun):
    detached = "setsid sh -c 'echo $$ > pid.new; mv pid.new pid; exec sleep 600' & wait"
    launcher = twinrun.start("record", "-o", "s.h5", "--", "sh", "-c", detached)
    wait_for((twinrun.folder / "pid").exists)
    kill_launcher(launcher)
    wait_for(lambda: not is_running((twinrun.folder / "pid").read_text().strip()))
    assert "before its first step" in twinrun("report", "s.h5", status=2).stderr
    assert [path.name for path in twinrun.folder.iterdir()] == ["pid"]


@pytest.mark.parametrize("room", [1_500_000, 3_000_000])
def test_no_room_stops_the_recording_and_is_never_identical(twinrun, room):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    options = ["--tensors", "none", "-o", "s.h5"]
    launcher = twinrun.start("run", *ENDLESS, *options, popen={"preexec_fn": limit_files})
    out, err = launcher.communicate()
    assert launcher.returncode == 2
    assert "File too large" in out + err
    assert "Identical" not in out
    report = json.loads(twinrun("report", "s.h5", "--json", status=2).stdout)
    assert (report["verdict"], report["interrupted"]) == ("inconclusive", True)
    assert report["steps_compared"] > 0
