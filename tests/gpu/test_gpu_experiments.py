"""The main job through the CUDA path. tests/device/twins.py has the other experiments."""

import json

import pytest

FASHION_MNIST = "/usr/share/datasets/fashion-mnist"


@pytest.mark.parametrize("data", [[], ["--data", FASHION_MNIST]])
def test_a_real_race_in_the_bilinear_backward_is_blamed_replayed_and_fixed(twinrun, data):
    experiment = ["interpolate", "--device", "cuda", "--steps", 3, "--set", "blocks=4", *data]
    report = twinrun.report("run", *experiment, "-o", "s.h5")
    (origin,) = report["origins"]
    assert (origin["op"], origin["module"]) == (
        "aten::upsample_bilinear2d_backward",
        "head.upsample",
    )
    assert not report["emulated"]
    (replays,) = report["explanation"]["replays"]
    assert (replays["kernel"], replays["distinct_results"]) == ("atomic", 20)

    fixed = json.loads(twinrun("fix", *experiment, "--json", "--repeats", 2).stdout)
    assert (fixed["verdict"], list(fixed["kernels"])) == ("identical", [origin["op"]])


def test_doctor_lists_the_gpus_and_the_driver(twinrun):
    text = twinrun("doctor").stdout
    assert "GPU: Simulated GPU (sm_90), Simulated GPU (sm_90)\nDriver: " in text
