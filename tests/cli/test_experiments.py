"""Each classic report gets the right answer from the general analysis."""

import platform
import re

import h5py
import pytest


def run(twinrun, experiment, *options):
    return twinrun.report("run", experiment, "-o", "s.h5", "--schedule-seed", 1, *options)


def only_origin(report):
    (origin,) = report["origins"]
    return origin["step"], origin["phase"], origin["op"], origin["module"], origin["cause"]


@pytest.mark.parametrize(
    ("experiment", "option"),
    [
        ("interpolate", "upsample=detached"),
        ("interpolate", "upsample=nearest"),
        ("blurpool", "pool=plain"),
        ("convtranspose", "kernel=2"),
        ("maxunpool", "windows=separate"),
        ("avgpool", "machines=this"),
        ("avgpool", "machines=older"),
    ],
)
def test_the_control_repeats_under_racing_kernels(twinrun, experiment, option):
    report = run(twinrun, experiment, "--set", option, "--steps", 10, "--kernels", "shuffled")
    assert (report["verdict"], report["steps_compared"]) == ("identical", 10)


@pytest.mark.parametrize("experiment", ["interpolate", "blurpool", "convtranspose", "maxunpool"])
def test_switching_only_the_blamed_op_cures_it(twinrun, experiment):
    blamed = run(twinrun, experiment, "--steps", 3)["first_difference"]["op"]
    assert (
        run(twinrun, experiment, "--kernels", f"{blamed}=deterministic")["verdict"] == "identical"
    )


def test_blurpool_blames_the_padding_and_not_the_blur(twinrun):
    assert only_origin(run(twinrun, "blurpool")) == (
        0,
        "backward",
        "aten::reflection_pad2d_backward",
        "stem.blurpool",
        "accumulation-order",
    )
    with h5py.File(twinrun.folder / "s.h5") as file:
        losses = file["runs/a/losses/cross_entropy"][:]
    assert losses[-10:].mean() < losses[:3].mean()


def test_convtranspose_is_equal_for_ten_layers(twinrun):
    report = run(twinrun, "convtranspose")
    assert only_origin(report) == (
        0,
        "forward",
        "aten::convolution",
        "decode.deconv",
        "accumulation-order",
    )
    assert "cudnn.deterministic" in report["first_difference"]["advice"]
    assert [layer["measure"] for layer in report["layers"]] == ["equal"] * 10 + ["exact"] * 5
    assert report["first_loss_difference"] is None
    assert re.search("equal +bottleneck: output", twinrun("report", "s.h5", status=1).stdout)
    twinrun("export", "s.h5", "--plot", "growth", "-o", "growth.png")
    assert "no losses" in twinrun.refusal("export", "s.h5", "--plot", "loss", "-o", "loss.png")


def test_maxunpool_is_a_write_race_and_no_rounding(twinrun):
    report = run(twinrun, "maxunpool")
    assert only_origin(report) == (0, "forward", "aten::max_unpool2d", "unpool", "write-race")
    with h5py.File(twinrun.folder / "s.h5") as file:
        a, b = (file[f"runs/{run}/tensors/unpool/output/0"][...] for run in "ab")
    assert abs(a - b).max() > 0.1
    assert 0 < (a != b).sum() <= report["first_difference"]["contested_cells"] < a.size


@pytest.mark.skips_on_some_cpus
@pytest.mark.skipif(platform.machine() != "x86_64", reason="The older machine is an x86 one.")
def test_avgpool_is_the_environment_and_not_the_pooling(twinrun):
    report = run(twinrun, "avgpool")
    assert only_origin(report) == (0, "forward", "aten::convolution", "stem.conv", "environment")
    assert "Neither result is more correct" in report["first_difference"]["advice"]
    assert [entry["name"] for entry in report["environment_differences"]] == ["ONEDNN_MAX_CPU_ISA"]
    assert not report["emulated"]
