"""Two versions of a program are equal up to rounding, or the first bug between them is named."""

import csv
import json
import shlex
import subprocess

import pytest
from conftest import Twinrun
from script_support import PYTHON, command, commented_lines

LINES = {name: line for line, name in commented_lines("versions.py", r"[a-z_]+").items()}
SAVED_HASH = (
    "import torch; print(hash(tuple(torch.load('model.pt')['up.weight'].flatten().tolist())))"
)

# All but the first tests are the launcher's work, which is the same for every PyTorch and device.
launchers_work = pytest.mark.searches


def versions(a, b):
    other = shlex.join(map(str, command("versions.py", *b.split())[1:]))
    return ["-o", "s.h5", "--command-b", other, *command("versions.py", *a.split())]


def judge(twinrun, a, b, status):
    done = twinrun("run", "--json", "--allow", "rounding", *versions(a, b), status=status)
    report = json.loads(done.stdout)
    assert report["verdict"] == "diverged"
    return report["rounding"]


def place_of(rounding):
    return tuple(rounding["first_beyond"][field] for field in ("step", "phase", "module", "op"))


@pytest.fixture(scope="module")
def with_eps(tmp_path_factory):
    twinrun = Twinrun(tmp_path_factory.mktemp("eps"))
    return twinrun, judge(twinrun, "", "fused eps", status=1)


@pytest.mark.sanitized
def test_another_eps_is_found_behind_a_fused_attention(with_eps):
    _, rounding = with_eps
    assert place_of(rounding) == (0, "forward", "norm", "aten::native_layer_norm")
    beyond = rounding["first_beyond"]
    assert beyond["source"] == LINES["eps"]
    assert 8 * beyond["floor"] < beyond["distance"] < 1e-4
    assert beyond["values"] == [{"name": "eps", "a": "1e-05", "b": "1e-06"}]
    assert (rounding["floor_from"], beyond["certainty"]) == ("float64", "tested")
    assert rounding["unpaired"] == []


def test_a_training_in_bfloat16_is_judged_in_float32_and_its_gap_is_put_down_to_precision(twinrun):
    rounding = judge(twinrun, "", "bfloat16", status=0)
    assert (rounding["within"], rounding["is_widened"]) == (True, True)
    assert (rounding["floor_from"], rounding["control_runs"]) == ("control runs", ["A", "B"])
    assert rounding["resolution"] < 1e-4
    [narrow] = rounding["precision"]
    assert (narrow["run"], narrow["dtype"]) == ("B", "bfloat16")
    assert 1e-3 < narrow["gap"] < 0.05


def test_the_session_keeps_the_judgement_and_exports_it(with_eps):
    twinrun, rounding = with_eps
    assert json.loads(twinrun("report", "--json", "s.h5", status=1).stdout)["rounding"] == rounding
    text = twinrun("report", "s.h5", status=1).stdout
    assert text.startswith("Beyond rounding at step 0, in the forward of norm")
    assert "Tested: with this one result taken from run A" in text

    def exported(plot):
        twinrun("export", "s.h5", "--plot", plot, "-o", "out.csv")
        return list(csv.DictReader((twinrun.folder / "out.csv").open()))

    assert next(row["layer"] for row in exported("layers") if float(row["floors"]) > 8) == "norm"
    assert 0 < float(exported("growth")[0]["outputs_floor"]) < 1e-4
    assert {row["name"]: row["a"] for row in exported("summary")}["beyond: module"] == "norm"


@launchers_work
def test_micro_batches_of_a_renamed_and_fused_model_pair_with_the_whole(twinrun):
    rounding = judge(twinrun, "", "accumulated wrapped fused", status=0)
    assert rounding["resolution"] < 1e-5
    assert rounding["steps_with_power"] == rounding["losses_compared"] == 5
    assert [each for each in rounding["unpaired"] if each["role"] != "output"] == []

    # An estimate soon loses sight of Adam's floor, and most steps must have been judged.
    done = twinrun("compare", "--json", "--allow", "rounding", "s.h5", status=2)
    estimated = json.loads(done.stdout)["rounding"]
    assert (estimated["floor_from"], estimated["undecided"]) == ("estimate", "few_steps_judged")
    assert "with --steps 1." in twinrun("compare", "--allow", "rounding", "s.h5", status=2).stdout


@launchers_work
def test_a_forgotten_division_is_named_and_no_loss_is_said_to_agree(twinrun):
    beyond = judge(twinrun, "", "accumulated undivided", status=1)["first_beyond"]
    assert (beyond["step"], beyond["phase"], beyond["source"]) == (
        0,
        "backward",
        LINES["undivided"],
    )
    assert beyond["factor"] == pytest.approx(4)

    plain = twinrun("compare", "s.h5", status=1).stdout
    assert "it is given float32[96,16] in run A and float32[24,16] in run B" in plain
    assert "The losses were not compared" in plain
    assert "--allow rounding" in plain


@launchers_work
def test_a_stray_detach_is_found_in_the_backward(twinrun):
    rounding = judge(twinrun, "fused", "detach", status=1)
    assert place_of(rounding) == (0, "backward", "up", "aten::mm")


@launchers_work
def test_a_later_step_is_recorded_again_to_find_the_op(twinrun):
    rounding = judge(twinrun, "fused", "wrapped late_axis", status=1)
    assert place_of(rounding)[:3] == (3, "forward", "1.attention")
    assert rounding["first_beyond"]["narrowed"]

    rounding = judge(twinrun, "", "late_axis", status=1)
    assert rounding["first_beyond"]["source"] == LINES["late_axis"]


@launchers_work
@pytest.mark.parametrize(
    ("change", "step", "setting"), [("adam", 0, "eps"), ("late_drop", 3, "learning rate")]
)
def test_an_optimizers_setting_is_named_even_where_bfloat16_hides_it(
    twinrun, change, step, setting
):
    beyond = judge(twinrun, "", f"bfloat16 {change}", status=1)["first_beyond"]
    assert (beyond["step"], beyond["phase"], beyond["change_at"]) == (
        step,
        "optimizer",
        LINES[change],
    )
    assert [value["name"] for value in beyond["values"]] == [setting]


@launchers_work
def test_without_training_the_shared_rows_and_what_is_printed_are_judged(twinrun):
    positions = judge(twinrun, "infer", "infer alone", status=0)["grafts"]["positions"]
    assert (positions["of_a"], positions["paired_of_a"]) == (96, 6)
    beyond = judge(twinrun, "infer", "infer fused printed_axis", status=1)["first_beyond"]
    assert beyond["source"] == LINES["printed_axis"]


@launchers_work
def test_a_program_that_does_not_repeat_gets_no_floor_from_that(twinrun):
    rounding = judge(twinrun, "", "unseeded", status=1)
    assert rounding["not_repeating"] == ["B"]
    assert rounding["first_beyond"]["symptom"] == "other_weights"


@launchers_work
def test_programs_with_nothing_to_pair_are_trouble(twinrun):
    rounding = judge(twinrun, "", "unrelated", status=2)
    assert (rounding["within"], rounding["undecided"]) == (None, "nothing_paired")


@launchers_work
def test_another_seed_gives_the_scale_and_no_added_run_replaces_a_checkpoint(twinrun):
    options = ["--json", "--allow", "rounding", "--repeats", 3]
    report = json.loads(twinrun("run", *options, *versions("saves", "saves fused")).stdout)
    gaps = report["reference"]["final_loss"]
    assert gaps["twins"] < 1e-5 < 1e-3 < gaps["reference"]
    assert "It matters far less than another seed does" in twinrun("report", "s.h5").stdout

    # Run B has added its lines to run A's log. The copy, the seed and the controls have not.
    assert sorted(path.name for path in twinrun.folder.iterdir()) == ["s.files", "s.h5"]
    kept = twinrun.folder / "s.files/b"
    logged = (kept / "saved.txt").read_text().split()
    saved = subprocess.check_output([PYTHON, "-c", SAVED_HASH], cwd=kept, text=True)
    assert (saved.strip(), len(logged)) == (logged[-1], 2 * report["steps_compared"])
