"""What follows a verdict on the built-in experiments."""

import json
from xml.etree import ElementTree

import h5py
import pytest

SMALL = ["interpolate", "--set", "blocks=4", "--steps", 3]


def words_of_growth_plot(twinrun, session):
    twinrun("export", session, "--plot", "growth", "-o", "p.svg")
    return " ".join(ElementTree.parse(twinrun.folder / "p.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("experiment", "op"),
    [
        ("interpolate", "aten::upsample_bilinear2d_backward"),
        ("blurpool", "aten::reflection_pad2d_backward"),
        ("convtranspose", "aten::convolution"),
        ("maxunpool", "aten::max_unpool2d"),
    ],
)
def test_fix_names_exactly_the_guilty_op(twinrun, experiment, op):
    report = twinrun.report("fix", experiment, "--steps", 2, "--repeats", 2, "-o", "s.h5")
    assert (report["fixed"], report["kernels"]) == (True, {op: "deterministic"})
    assert report["fix"]["kernels_option"] == f"{op}=deterministic"
    assert twinrun.report("report", "s.h5") == report
    assert "before the fix" in words_of_growth_plot(twinrun, "s.h5")


def test_two_machines_are_fixed_by_portable_kernels_and_left_as_they_are(twinrun):
    report = twinrun.report("fix", "avgpool", "--steps", 2, "--repeats", 2, "-o", "s.h5")
    assert (report["fixed"], report["kernels"]) == (True, {"all": "portable"})
    assert report["fix"]["variables"] == {}
    assert [entry["name"] for entry in report["environment_differences"]] == ["ONEDNN_MAX_CPU_ISA"]
    assert "before the portable kernels" in words_of_growth_plot(twinrun, "s.h5")


def test_each_of_two_machines_repeats_by_itself(twinrun):
    report = twinrun.report("run", "avgpool", "--steps", 1, "-o", "s.h5")
    assert report["first_difference"]["cause"] == "environment"
    a, b = report["explanation"]["replays"]
    assert (a["distinct_results"], b["distinct_results"]) == (1, 1)
    assert a["float64_errors"] != b["float64_errors"]


def test_the_replayed_inputs_are_the_real_gradient_and_every_result_is_close(twinrun, session):
    explanation = twinrun.report("report", session)["explanation"]
    (replays,) = explanation["replays"]
    assert (replays["count"], replays["distinct_results"], replays["emulated"]) == (20, 20, True)
    assert 0 < replays["differing_elements"] <= replays["elements"] == 4 * 16 * 16
    assert all(1e-9 < error < 1e-6 for error in replays["float64_errors"])
    with h5py.File(session) as file:
        gradient = file["runs/a/tensors/head.upsample/output_gradient/0"][...]
        assert (file["explanation/inputs/0"][...] == gradient).all()


def test_without_tensors_an_explanation_keeps_no_inputs(twinrun):
    report = twinrun.report("run", *SMALL, "--tensors", "none", "-o", "s.h5")
    assert report["explanation"]["replays"]
    with h5py.File(twinrun.folder / "s.h5") as file:
        assert "inputs" not in file["explanation"]
    assert "--tensors none" in twinrun.refusal("export", "s.h5", "--reproducer", "bug")
    assert twinrun.report("run", *SMALL, "--no-explain", "-o", "s.h5")["explanation"] is None


def test_the_first_flip_is_the_first_relu_whose_stored_signs_differ(twinrun):
    options = ["--steps", 14, "--tensors", "all", "--schedule-seed", 1, "--no-explain"]
    report = twinrun.report("run", "interpolate", *options, "-o", "s.h5")
    with h5py.File(twinrun.folder / "s.h5") as file:
        names = file["comparison/layers/name"].asstr()[:]
        relus = [name for name in dict.fromkeys(names) if name.endswith("relu")]

        def signs(run, step, name):
            return file[f"runs/{run}/tensors/{name}/output/{step}"][...] > 0

        flips = (
            (step, name)
            for step in range(14)
            for name in relus
            if (signs("a", step, name) != signs("b", step, name)).any()
        )
        first = next(flips)
    flip = report["first_flip"]
    if flip["kind"] == "relu":
        assert (flip["step"], flip["module"]) == first
    assert 0 < flip["step"] <= first[0]
    assert f"flip: step {flip['step']}" in words_of_growth_plot(twinrun, "s.h5")
    assert report["growth"]["crossings"][-1]["step"] >= flip["step"]


def test_copies_lie_far_below_another_seed_which_a_recording_can_stand_for(twinrun):
    report = twinrun.report("run", *SMALL, "--repeats", 4, "--no-explain", "-o", "s.h5")
    repeats, reference = report["repeats"], report["reference"]
    assert (repeats["copies"], repeats["diverged"], repeats["step"]) == (4, 3, 2)
    assert 0 < repeats["lowest"] < repeats["highest"] < reference["distance"] / 1000
    assert "all copies" in words_of_growth_plot(twinrun, "s.h5")

    twinrun("record", *SMALL, "--seed", 1, "--tensors", "none", "-o", "other.h5")
    done = twinrun("run", *SMALL, "--reference", "other.h5", "--json", "-o", "t.h5", status=1)
    distance = json.loads(done.stdout)["reference"]["distance"]
    assert distance == pytest.approx(reference["distance"], rel=1e-3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "interpolate", "--repeats", 1, "-o", "s.h5"], "from 2 to"),
        (["run", "interpolate", "--reference", "gone.h5", "-o", "s.h5"], "gone.h5"),
        (["exec", "--", "true"], "--kernels"),
        (["exec", "--kernels", "deterministic"], "Give the command"),
        (["export", "s.h5"], "--reproducer"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_runs(twinrun, arguments, words):
    assert words in twinrun.refusal(*arguments)
