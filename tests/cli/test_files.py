"""Logs and checkpoints, from the command line to the session and its exports."""

import csv
import json
import pickle

import h5py
import numpy as np
import pytest


def write_logs(twinrun, parts_at=30):
    losses = np.linspace(2, 1, 5, dtype="f4") + np.float32(0.01234)
    steps = range(10, 60, 10)
    other = [
        x if step < parts_at else x + np.spacing(x) for step, x in zip(steps, losses, strict=True)
    ]
    lines = (f"step {n} time: 0.{n} loss: {float(x)}\n" for n, x in zip(steps, losses, strict=True))
    (twinrun.folder / "a.log").write_text("".join(lines))
    rows = (f"{n},{float(x)},0.{n + 1}\n" for n, x in zip(steps, other, strict=True))
    (twinrun.folder / "b.csv").write_text("step,loss,time\n" + "".join(rows))


def test_logs_cannot_be_judged_up_to_rounding(twinrun):
    write_logs(twinrun)
    refusal = twinrun.refusal("compare", "--allow", "rounding", "a.log", "b.csv")
    assert "needs two recordings" in refusal


def test_logs_of_two_formats_become_a_session_with_their_own_steps(twinrun):
    write_logs(twinrun)
    report = twinrun.report("compare", "a.log", "b.csv", "-o", "s.h5")
    assert (report["kind"], report["steps_compared"]) == ("log", 5)
    assert (report["first_loss_difference"]["step"], report["first_loss_difference"]["ulps"]) == (
        30,
        1,
    )
    assert (report["first_difference"]["phase"], report["first_difference"]["op"]) == (None, None)
    assert report["logs"]["last_equal_step"] == 20
    assert twinrun.report("report", "s.h5") == report
    assert twinrun.report("compare", "s.h5") == report | {"session": None}

    twinrun("export", "s.h5", "--plot", "loss", "--range", "20:40", "-o", "loss.csv")
    with (twinrun.folder / "loss.csv").open() as text:
        assert [row["step"] for row in csv.DictReader(text)] == ["20", "30", "40"]
    twinrun("export", "s.h5", "--plot", "summary", "-o", "p.png")
    assert "no layers" in twinrun.refusal("export", "s.h5", "--plot", "layers", "-o", "p.svg")
    with h5py.File(twinrun.folder / "s.h5") as file:
        assert list(file["runs/b/loss_steps/loss"]) == [10, 20, 30, 40, 50]


def test_times_are_left_out_unless_they_are_asked_for(twinrun):
    write_logs(twinrun, parts_at=99)
    assert "names them: time" in twinrun("compare", "a.log", "b.csv").stdout
    assert (
        twinrun.report("compare", "a.log", "b.csv", "--series", "loss,time")["verdict"]
        == "diverged"
    )
    assert "nope" in twinrun.refusal("compare", "a.log", "b.csv", "--series", "nope")


def test_a_loss_that_one_log_lacks_at_one_step_is_no_verdict(twinrun):
    for name, last in (("a.csv", "0.25"), ("b.csv", "")):
        (twinrun.folder / name).write_text(f"step,loss,lr\n1,0.75,0.1\n2,0.5,0.1\n3,{last},0.1\n")
    text = twinrun("compare", "a.csv", "b.csv", status=2).stdout
    assert text.startswith("No verdict: the losses could not be compared at every step.")


def test_an_output_never_replaces_the_log_that_it_is_made_of(twinrun):
    write_logs(twinrun)
    for files in (["a.log"], ["a.log", "b.csv"]):
        assert "would replace a.log" in twinrun.refusal("compare", *files, "-o", "a.log")


def test_a_recording_can_be_compared_with_its_own_printed_losses(twinrun):
    twinrun("record", "interpolate", "--set", "blocks=3", "--steps", 4, "-o", "a.h5")
    with h5py.File(twinrun.folder / "a.h5") as file:
        lines = [f"step {n} loss {x:.4f}\n" for n, x in enumerate(file["runs/a/losses/total"])]
    (twinrun.folder / "b.log").write_text("".join(lines))
    done = twinrun("compare", "a.h5", "b.log", "-o", "s.h5")
    assert done.stdout.startswith("Equal to the 4 decimals printed for 4 logged steps.")
    assert twinrun("report", "s.h5").stdout == done.stdout


@pytest.fixture
def weights(twinrun):
    tensors = {"stem": np.arange(6, dtype="f4").reshape(2, 3), "head": np.ones(4, "f2")}
    np.savez(twinrun.folder / "a.npz", **tensors)
    return tensors


def test_checkpoints_are_compared_by_name_and_can_be_inspected(twinrun, weights):
    np.savez_compressed(twinrun.folder / "b.npz", **dict(reversed(weights.items())))
    assert twinrun.report("compare", "a.npz", "b.npz")["verdict"] == "identical"

    weights["stem"][1, 2] += np.spacing(np.float32(5))
    np.savez(twinrun.folder / "b.npz", **weights)
    report = twinrun.report("compare", "a.npz", "b.npz", "-o", "s.h5")
    assert report["first_difference"]["module"] == "stem"
    assert [layer["measure"] for layer in report["layers"]] == ["equal", "exact"]
    twinrun("export", "s.h5", "--plot", "tensor", "-o", "t.csv")
    with (twinrun.folder / "t.csv").open() as text:
        assert [row["ulps"] for row in csv.DictReader(text)] == ["0"] * 5 + ["1"]


def test_a_tensor_that_only_one_checkpoint_has_is_a_difference(twinrun, weights):
    np.savez(twinrun.folder / "b.npz", stem=weights["stem"])
    report = json.loads(twinrun("compare", "a.npz", "b.npz", "--json", status=1).stdout)
    assert report["first_difference"]["evidence"] == "only file A has it"


def test_a_checkpoint_is_a_twin_for_a_pickle_but_not_for_a_log(twinrun, weights):
    (twinrun.folder / "b.pt").write_bytes(pickle.dumps(weights))
    assert twinrun.report("compare", "a.npz", "b.pt")["verdict"] == "identical"
    write_logs(twinrun)
    assert "two checkpoints" in twinrun.refusal("compare", "a.npz", "a.log")
