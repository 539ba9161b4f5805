"""Less is read and stored of a large model, and every verdict stays."""

import math
import shlex

import h5py
import pytest
from script_support import PYTHON, command, commented_lines

pytestmark = pytest.mark.cpu_only

LINES = {name: line for line, name in commented_lines("large_model.py", r"[a-z]+").items()}

FORWARD = """
import os, torch
torch.manual_seed(0)
model = torch.nn.Sequential(*(torch.nn.Linear(1024, 1024) for _ in range(8)))
with torch.no_grad():
    model[6].bias[0] += "SIDE" in os.environ
    model(torch.ones(320, 1024))
"""

IDLE_STATE = """
import os, torch
torch.manual_seed(0)
model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
optimizer.state[model.bias]["average"] = torch.full((1,), float("SIDE" in os.environ))
while True:
    model(torch.ones(4)).backward()
    optimizer.step()
"""


def twins(*words):
    return ["-o", "s.h5", "--command-b", "SIDE=b " + shlex.join(map(str, words[1:])), *words]


def test_a_difference_in_a_brief_step_has_its_line_and_no_distance_of_zero(twinrun):
    report = twinrun.report("run", "--no-zoom", *twins(*command("large_model.py", "data")))
    assert [(each["step"], each["source"]) for each in report["origins"]] == [(23, LINES["data"])]
    with h5py.File(twinrun.folder / "s.h5") as session:
        weights = session["comparison/growth"]["weights"]
        names = {n: name for name, n in h5py.check_enum_dtype(weights.dtype["measure"]).items()}
    measures = [names[each] for each in weights["measure"]]
    assert measures[22:] == ["equal", *["unmeasured"] * 7, "estimated", "unmeasured"]
    assert math.isnan(weights["relative"][23])
    twinrun("export", "s.h5", "--plot", "growth", "-o", "growth.csv")
    assert ",,unmeasured" in (twinrun.folder / "growth.csv").read_text()


def test_a_setting_of_the_optimizer_is_blamed_though_its_ops_were_not_read(twinrun):
    report = twinrun.report("run", *twins(*command("large_model.py", "rate")))
    first = report["first_difference"]
    assert (first["step"], first["phase"], first["cause"]) == (23, "optimizer", "state")


def test_a_write_that_no_sample_shows_is_found_at_the_end_of_its_step(twinrun):
    report = twinrun.report("run", "--no-zoom", *twins(*command("large_model.py", "moment")))
    first = report["first_difference"]
    assert (first["step"], first["module"], first["cause"]) == (23, "0.weight", "unknown")


def test_a_nan_is_followed_through_the_optimizer_to_the_weights(twinrun):
    report = twinrun.report("run", "--steps", 24, *twins(*command("large_model.py", "nan")))
    first = report["first_nonfinite"]
    assert (report["verdict"], first["step"], first["source"]) == ("identical", 23, LINES["nan"])


@pytest.mark.parametrize("allow", [[], ["--allow", "rounding"]])
def test_one_forward_keeps_what_differs_and_little_of_what_is_equal(twinrun, allow):
    (twinrun.folder / "forward.py").write_text(FORWARD)
    done = twinrun("run", *allow, *twins("--", PYTHON, "forward.py"), status=1)
    assert ("beyond rounding" in done.stdout.lower()) == bool(allow)
    assert (twinrun.folder / "s.h5").stat().st_size < 16e6  # The weights alone have 34 MB.
    with h5py.File(twinrun.folder / "s.h5") as session:
        assert all("tensors/7/output/0" in session["runs"][run] for run in "ab")


def test_the_values_at_an_origin_stay_within_the_budget(twinrun):
    words = twins(*command("large_model.py", "data"))
    assert "raise --budget" in twinrun("run", "--budget", 0, *words, status=1).stdout


def test_all_state_is_read_when_steps_ends_a_run(twinrun):
    (twinrun.folder / "train.py").write_text(IDLE_STATE)
    options = ["--no-zoom", "--level", "state", "--steps", 2]
    report = twinrun.report("run", *options, *twins("--", PYTHON, "train.py"))
    assert (report["steps_compared"], report["first_difference"]["module"]) == (2, "bias.average")
