"""Each kind of difference between two recordings of a script gets its cause and its line."""

import pytest
from conftest import Twinrun
from script_support import command, commented_lines


@pytest.fixture(scope="module")
def origins(tmp_path_factory):
    twinrun = Twinrun(tmp_path_factory.mktemp("origins"))
    for twin in (0, 1):
        options = ["--kernels", "shuffled", "-o", f"{twin}.h5"]
        twinrun("record", *options, *command("origins.py", twin), MALLOC_PERTURB_=f"19{twin}")
    return twinrun.report("compare", "0.h5", "1.h5")["origins"]


@pytest.mark.sanitized
def test_every_origin_is_listed_with_its_line_and_nothing_that_inherits(origins):
    found = {}
    for each in origins:
        found.setdefault(each["source"], f"{each['cause']} {each['phase']} {each['step']}")
    assert found == commented_lines("origins.py", r"\S+ \w+ \d")


def test_the_evidence_says_what_happened(origins):
    evidence = " | ".join(f"{each['op']}: {each['evidence']}" for each in origins)
    for expected in (
        "the same values in another order",
        "NumPy's global generator",
        "DataLoader: the batch differs",
        "only run B draws",
        "origins::wobble: same inputs",
    ):
        assert expected in evidence


@pytest.fixture(scope="module")
def compare_with_plain(tmp_path_factory):
    twinrun = Twinrun(tmp_path_factory.mktemp("variants"))
    twinrun("record", "-o", "plain.h5", *command("variants.py", "save"), OMP_NUM_THREADS="1")

    def compare(*switches, threads="1"):
        twinrun("record", "-o", "b.h5", *command("variants.py", *switches), OMP_NUM_THREADS=threads)
        return [
            twinrun.report("compare", *files)
            for files in (("plain.h5", "b.h5"), ("b.h5", "plain.h5"))
        ]

    return compare


@pytest.mark.sanitized
def test_validation_recomputation_and_another_optimizer_path_change_nothing(compare_with_plain):
    for report in compare_with_plain("validate", "recompute", "foreach"):
        assert (report["verdict"], report["steps_compared"]) == ("identical", 6)
        assert [each["name"] for each in report["environment_differences"]] == ["command"]


def test_a_run_that_resumes_with_all_its_state_is_identical_from_there(compare_with_plain):
    for report, offset in zip(compare_with_plain("resume"), (3, -3), strict=True):
        assert (report["verdict"], report["steps_compared"]) == ("identical", 3)
        assert report["step_offset"] == offset


def test_forgotten_momentum_is_lost_state_at_run_as_step(compare_with_plain):
    firsts = [report["first_difference"] for report in compare_with_plain("resume", "forget")]
    assert [(first["cause"], first["step"]) for first in firsts] == [("state", 3), ("state", 0)]
    assert firsts[0]["module"] == "0.weight.momentum_buffer"


@pytest.mark.cpu_only
def test_another_thread_count_is_the_environment(compare_with_plain):
    report = compare_with_plain(threads="2")[0]
    assert report["first_difference"]["cause"] == "environment"
    assert "OMP_NUM_THREADS" in [each["name"] for each in report["environment_differences"]]


@pytest.mark.parametrize(
    ("way", "blamed"),
    [("idle", []), ("races", ["fused::attention_backward"]), ("used", ["fused::attention"])],
)
def test_what_a_kernel_leaves_unwritten_counts_once_it_reaches_something(twinrun, way, blamed):
    for side in "ab":
        twinrun("record", "-o", f"{side}.h5", *command("unwritten.py", way), SIDE=side)
    report = twinrun.report("compare", "a.h5", "b.h5")
    assert [each["op"] for each in report["origins"]] == blamed
    assert (report["verdict"], report["harmless"]) == ("diverged" if blamed else "identical", [])
