"""The first NaN or infinity to reach a loss, a weight or an output gets its op and its line."""

import json
import re

import pytest
from script_support import command, commented_lines

LINES = {case: line for line, case in commented_lines("nonfinite.py", "[a-z_]+").items()}
CASES = {
    "entropy": (2, "forward", "aten::mul", "since log at"),
    "backward": (2, "backward", "aten::mul", "divides by zero"),
    "overflow": (2, "forward", "aten::exp", "too large for float32"),
    "masked_row": (2, "forward", "aten::_softmax", "the infinity that"),
    "metric": (5, "forward", "aten::div", "divides zero by zero"),
}


def first_in(twinrun, case, *options):
    done = twinrun("record", "--json", *options, "-o", "s.h5", *command("nonfinite.py", case))
    return json.loads(done.stdout)["first_nonfinite"]


@pytest.mark.sanitized
@pytest.mark.parametrize("case", CASES)
def test_the_op_its_line_and_its_cause_are_named(twinrun, case):
    first = first_in(twinrun, case)
    assert (first["step"], first["phase"], first["op"]) == CASES[case][:3]
    assert (first["run"], first["source"]) == ("a", LINES[case])
    assert CASES[case][3] in first["evidence"]
    assert json.loads(twinrun("report", "--json", "s.h5").stdout)["first_nonfinite"] == first


@pytest.mark.cpu_only
def test_a_nan_in_the_data_is_placed_where_it_arrives(twinrun):
    first = first_in(twinrun, "data")
    assert (first["source"], first["facts"]["symptom"]) == (LINES["data"], "given_nonfinite")


@pytest.mark.parametrize("case", ["mask", "scaler"])
def test_masks_and_the_steps_that_a_scaler_skips_are_no_finding(twinrun, case):
    assert first_in(twinrun, case) is None


@pytest.mark.searches
def test_without_ops_the_step_is_named_with_the_option_that_finds_the_op(twinrun):
    first = first_in(twinrun, "entropy", "--level", "state")
    assert (first["step"], first["op"]) == (2, None)
    assert "--detail 2:2" in first["advice"]


@pytest.mark.searches
def test_it_leads_the_answer_on_identical_runs_and_fails_strict(twinrun):
    lines = twinrun("run", "-o", "s.h5", *command("nonfinite.py", "entropy")).stdout.splitlines()
    assert lines[0].startswith("A NaN arises at step 2")
    assert lines[1].startswith("Identical in every bit")
    assert lines[2].startswith(f"It arises at {LINES['entropy']}")
    assert "NaN" in twinrun("report", "--strict", "s.h5", status=2).stderr
    twinrun("export", "s.h5", "--plot", "summary", "-o", "r.html")
    page = (twinrun.folder / "r.html").read_text()
    assert re.search('<header class="alarm">\\s*<h1[^>]*>A NaN arises', page)
