import json
import signal
import time
from pathlib import Path

import pytest
from conftest import is_running

BILINEAR = "aten::upsample_bilinear2d_backward"
FASHION = "/usr/share/datasets/fashion-mnist"
SOURCE = Path(__file__).parents[2]
RUN = ["run", "interpolate", "-o", "s.h5", "--tensors", "none"]

with_each_data = pytest.mark.parametrize(
    "data", [[], ["--data", FASHION]], ids=["shapes", "fashion"]
)


@with_each_data
def test_shuffled_blames_the_bilinear_backward_and_the_gap_grows(twinrun, data):
    report = twinrun.report(*RUN, *data, "--kernels", "shuffled", "--schedule-seed", 1)
    first = report["first_difference"]
    assert (first["step"], first["phase"], first["op"]) == (0, "backward", BILINEAR)
    assert (first["module"], first["cause"], first["rank"]) == (
        "head.upsample",
        "accumulation-order",
        None,
    )
    file, line = first["source"].split(":")
    assert "head.upsample" in (SOURCE / file).read_text().splitlines()[int(line) - 1]
    assert report["origins"] == [first]
    assert (report["emulated"], report["interrupted"], report["steps_compared"]) == (
        True,
        False,
        67,
    )
    assert report["first_loss_difference"]["step"] >= 1
    assert report["largest_loss_difference"]["abs"] > 1e-3
    assert report["harmless"] == report["environment_differences"] == report["not_observed"] == []
    assert twinrun.report("report", "s.h5") == report


@with_each_data
def test_deterministic_is_identical_whatever_scratch_memory_held(twinrun, data):
    for name, filling in (("a.h5", "195"), ("b.h5", "194")):
        options = ["--kernels", "deterministic", "--tensors", "none", *data]
        twinrun("record", "interpolate", *options, "-o", name, MALLOC_PERTURB_=filling)
    report = twinrun.report("compare", "a.h5", "b.h5")
    assert (report["verdict"], report["emulated"], report["steps_compared"]) == (
        "identical",
        False,
        67,
    )
    assert report["first_difference"] is report["first_loss_difference"] is None
    assert report["harmless"] == []


@with_each_data
def test_atomic_really_races(twinrun, data):
    # A race can hide in one pair of runs, and need not show in step 0.
    pairs = (twinrun.report(*RUN, *data, "--kernels", "atomic") for _ in range(10))
    report = next(report for report in pairs if report["verdict"] == "diverged")
    assert [origin["op"] for origin in report["origins"]] == [BILINEAR]
    assert not report["emulated"]


def test_a_schedule_seed_makes_a_session_again_and_none_is_fresh(twinrun):
    def seeds_and_losses(*options):
        report = twinrun.report(*RUN, "--steps", 12, *options)
        twinrun("export", "s.h5", "--plot", "loss", "-o", "loss.csv")
        return [run["schedule_seed"] for run in report["runs"]], (
            twinrun.folder / "loss.csv"
        ).read_text()

    fresh = seeds_and_losses()
    assert seeds_and_losses("--schedule-seed", fresh[0][0]) == fresh
    assert seeds_and_losses()[0] != fresh[0]


def test_other_kernels_for_run_b_are_named_in_the_advice(twinrun):
    report = twinrun.report(
        *RUN, "--steps", 1, "--kernels", "deterministic", "--kernels-b", "stock"
    )
    assert "run B the stock one" in report["first_difference"]["advice"]
    assert [entry["name"] for entry in report["environment_differences"]] == ["kernels"]


@pytest.mark.parametrize(
    ("options", "env", "cause", "phase"),
    [
        (["--seed", 1], {}, "random-state", "setup"),
        (["--data", FASHION], {}, "data", "setup"),
        (["--set", "lr=0.02"], {}, "state", "optimizer"),
        (["--set", "blocks=5"], {}, "random-state", "setup"),  # The extra block draws its weights.
        (["--set", "upsample=nearest"], {}, "control-flow", "forward"),
        ([], {"ONEDNN_MAX_CPU_ISA": "SSE41", "MKL_CBWR": "COMPATIBLE"}, "environment", "forward"),
    ],
)
def test_two_recordings_differ_for_the_reason_that_they_were_given(
    twinrun, options, env, cause, phase
):
    common = [
        "record",
        "interpolate",
        "--steps",
        2,
        "--kernels",
        "deterministic",
        "--set",
        "blocks=4",
    ]
    twinrun(*common, "-o", "a.h5")
    twinrun(*common, *options, "-o", "b.h5", **env)
    report = twinrun.report("compare", "a.h5", "b.h5", "-o", "both.h5")
    assert (report["first_difference"]["cause"], report["first_difference"]["phase"]) == (
        cause,
        phase,
    )
    assert report["environment_differences"]
    assert twinrun.report("compare", "both.h5")["origins"] == report["origins"]


def start_long_run(twinrun, *options):
    """Returns the launcher and its runs' process ids, once both have recorded some steps."""
    launcher = twinrun.start(*RUN, "--steps", 10**6, "--json", *options)
    while sum(path.stat().st_size > 10**6 for path in twinrun.folder.glob("*/*.journal")) < 2:
        assert launcher.poll() is None
        time.sleep(0.02)
    runs = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
    assert len(runs) == 2
    return launcher, runs


def test_a_stop_keeps_the_steps_so_far_and_the_earlier_file(twinrun, session):
    (twinrun.folder / "s.h5").write_bytes(session.read_bytes())
    launcher, runs = start_long_run(twinrun, "--kernels", "deterministic")
    launcher.send_signal(signal.SIGTERM)
    report = json.loads(launcher.communicate()[0])
    assert (report["verdict"], report["interrupted"], launcher.returncode) == ("identical", True, 2)
    assert report["steps_compared"] > 0
    assert not any(map(is_running, runs))
    assert (twinrun.folder / "s.h5").read_bytes() == session.read_bytes()
    assert twinrun.report("report", report["session"]) == report


def test_no_run_outlives_a_killed_launcher_and_their_journals_still_compare(twinrun):
    launcher, runs = start_long_run(twinrun)
    launcher.kill()
    launcher.communicate()
    deadline = time.monotonic() + 120
    while any(map(is_running, runs)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    report = twinrun.report("compare", *sorted(twinrun.folder.glob("*/*.journal")))
    assert report["interrupted"]
    assert report["first_difference"]["op"] == BILINEAR
