"""Two versions are compared token by token, each layer on the other run's inputs."""

import json
import shlex
import subprocess

import pytest
from conftest import PYTHON, state_of
from script_support import command, commented_lines

LINES = {name: line for line, name in commented_lines("sequences.py", r"[a-z_]+").items()}
PIECES = {name: line for line, name in commented_lines("rewrites.py", r"[a-z_]+").items()}
MOST_STARTS = 6

# These are the launcher's work, or add nothing on another PyTorch or device.
launchers_work = pytest.mark.searches


def judge(twinrun, a, b, status, program="sequences.py"):
    other = shlex.join(map(str, command(program, *b.split())[1:]))
    options = ["--json", "--allow", "rounding", "-o", "s.h5", "--command-b", other]
    done = twinrun("run", *options, *command(program, *a.split()), status=status)
    stages = [
        line for line in done.stderr.splitlines() if line.startswith(("Running ", "A control"))
    ]
    assert 2 + len(stages) <= MOST_STARTS
    rounding = json.loads(done.stdout)["rounding"]
    assert rounding["why_not_grafted"] is None
    return rounding


def values_of(finding):
    return {each["name"]: (each["a"], each["b"]) for each in finding["values"]}


def trail_of(finding):
    return [each["source"] for each in finding["trail"]]


@pytest.mark.parametrize(
    ("a", "b", "paired"),
    [
        ("uncached", "cached", (45, 10)),
        pytest.param("left", "right", (16, 16), marks=launchers_work),
        pytest.param("single", "packed", (16, 16), marks=launchers_work),
    ],
)
def test_positions_are_paired_however_they_are_padded_packed_or_cached(twinrun, a, b, paired):
    rounding = judge(twinrun, a, b, status=0)
    positions = rounding["grafts"]["positions"]
    assert (positions["paired_of_a"], positions["paired_of_b"]) == paired
    assert (positions["of_a"], positions["of_b"]) == paired
    assert rounding["resolution"] < 1e-4


@pytest.mark.sanitized
def test_two_small_bugs_in_bfloat16_are_both_named_and_a_graft_closes_the_gap(twinrun):
    rounding = judge(twinrun, "single bfloat16", "left bfloat16 eps tanh", status=1)
    beyond, grafts = rounding["first_beyond"], rounding["grafts"]
    assert grafts["culprits"] == ["blocks.0.act", "blocks.1.norm"]
    assert values_of(beyond) == {"approximate": ("none", "tanh")}
    assert grafts["further_findings"][0]["change_at"] == LINES["eps"]
    assert (beyond["certainty"], rounding["is_widened"]) == ("tested", True)
    assert grafts["proof"]["gap_after"] < 1e-6 < 1e-5 < grafts["proof"]["gap_before"]


@launchers_work
def test_a_position_that_goes_wrong_while_decoding_is_found_at_its_token(twinrun):
    rounding = judge(twinrun, "uncached", "cached stuck", status=1)
    beyond, grafts = rounding["first_beyond"], rounding["grafts"]
    assert (beyond["step"], beyond["module"], beyond["change_at"]) == (3, "places", LINES["stuck"])
    assert values_of(beyond) == {"indices": ("[7]", "[6]")}
    assert (grafts["token_map"]["parts_at"], grafts["token_map"]["parts_in"]) == (7, "places")
    assert grafts["parting"]["position"] > 7

    twinrun("export", "s.h5", "--plot", "summary", "-o", "report.html")
    page = (twinrun.folder / "report.html").read_text()
    assert 'id="tokens"' in page
    assert page.count("self.places(positions)") >= 2


@launchers_work
def test_an_offset_is_named_and_followed_to_its_line(twinrun):
    beyond = judge(twinrun, "single", "left unshifted", status=1)["first_beyond"]
    assert (beyond["facts"]["relation"], beyond["facts"]["amount"]) == ("offset", 3)
    assert trail_of(beyond)[0] == LINES["unshifted"]


@launchers_work
def test_documents_that_see_each_other_are_found_in_the_mask(twinrun):
    beyond = judge(twinrun, "single", "packed leaky", status=1)["first_beyond"]
    assert (beyond["symptom"], beyond["source"]) == ("other_mask", LINES["attention"])
    assert [each[:5] for each in values_of(beyond)["attended positions"]] == ["[1, 2", "[6, 7"]


@launchers_work
def test_a_result_taken_at_the_padding_is_no_pass(twinrun):
    beyond = judge(twinrun, "single", "right at_padding", status=1)["first_beyond"]
    assert beyond["symptom"] == "took_padding"


@launchers_work
def test_a_generation_that_stops_sooner_is_no_pass(twinrun):
    rounding = judge(twinrun, "uncached", "cached short", status=2)
    assert rounding["undecided"] == "other_results"
    assert "Run B: [[1, 17, 42, 8, 33, " in twinrun("report", "s.h5", status=2).stdout


@launchers_work
def test_a_loss_scale_that_is_taken_out_again_is_no_bug(twinrun):
    assert judge(twinrun, "right trains", "right trains scaled", status=0)["within"]


@launchers_work
def test_a_transposed_weight_is_followed_to_the_line_that_wrote_it(twinrun):
    beyond = judge(twinrun, "single", "left turned", status=1)["first_beyond"]
    assert (beyond["weight"], beyond["change_at"]) == (
        "blocks.1.attention.out.weight",
        LINES["turned"],
    )
    assert beyond["facts"]["relation"] == "permutation"


@launchers_work
@pytest.mark.parametrize(
    ("change", "symptom"), [("hot", "other_arguments"), ("reseeded", "random_draws")]
)
def test_where_sampling_parts_the_reason_is_given(twinrun, change, symptom):
    rounding = judge(twinrun, "uncached samples", f"cached samples {change}", status=1)
    beyond = rounding["first_beyond"]
    assert (beyond["symptom"], beyond["source"]) == (symptom, LINES[change])
    assert rounding["grafts"]["parting"]["were_chosen"]


@launchers_work
def test_a_packed_training_is_judged_against_a_padded_one(twinrun):
    assert judge(twinrun, "right trains", "packed trains", status=0)["steps_with_power"] == 3
    beyond = judge(twinrun, "right trains", "packed trains by_text", status=1)["first_beyond"]
    assert (beyond["phase"], beyond["source"]) == ("backward", LINES["by_text"])


@launchers_work
def test_a_program_that_fails_in_float32_gets_the_narrower_answer_and_is_told(twinrun):
    rounding = judge(twinrun, "single bfloat16", "left bfloat16 only_narrow", status=0)
    assert not rounding["is_widened"]
    assert rounding["resolution"] > 1e-3
    text = twinrun("report", "s.h5").stdout
    assert "This answer is for the 16-bit runs" in text
    assert "AssertionError" in text


@launchers_work
def test_other_types_of_weights_lead_the_report_and_an_op_is_named_for_the_loss(twinrun):
    [narrow] = judge(twinrun, "single", "left bfloat16", status=0)["precision"]
    assert narrow["loses_most"]["result"] > narrow["loses_most"]["given"]
    detail = twinrun("report", "s.h5").stdout.splitlines()[1]
    assert detail.startswith(
        "The set-ups differ: weights float32 against bfloat16. The gap is only"
    )


@launchers_work
@pytest.mark.needs_library
def test_a_llama_that_generates_in_bfloat16_agrees_with_one_pass_over_its_text(twinrun):
    rounding = judge(twinrun, "tiny bfloat16 generated", "tiny bfloat16 scored", 0, "inference.py")
    assert rounding["grafts"]["positions"]["paired_of_a"] == 10
    settings = json.loads(twinrun("report", "--json", "s.h5").stdout)["runs"][0]["settings"]
    assert (settings["weights"], settings["kernels"]) == ("bfloat16", "stock")
    assert {"transformers", "safetensors"} <= settings.keys()


def judge_piece(twinrun, piece, changes, status):
    return judge(twinrun, piece, f"{piece} {changes}", status, "rewrites.py")


@launchers_work
def test_heads_in_another_order_are_found_at_the_first_token_that_they_change(twinrun):
    rounding = judge_piece(twinrun, "groups", "new", status=1)
    assert rounding["first_beyond"]["source"] == PIECES["groups"]
    assert rounding["grafts"]["token_map"]["parts_at"] == 0


@launchers_work
def test_a_layer_that_is_written_anew_gets_all_of_its_lines_and_no_single_one_is_blamed(twinrun):
    rounding = judge_piece(twinrun, "frozen", "new", status=1)
    assert rounding["grafts"]["culprits"] == ["Sequential.1"]
    beyond = rounding["first_beyond"]
    assert {"source": PIECES["frozen"], "what": "may hold the error"} in beyond["trail"]
    assert f"any of these lines of run B: {PIECES['frozen']}, " in beyond["advice"]


@launchers_work
@pytest.mark.parametrize("piece", ["schedule", "function"])
def test_a_bug_is_followed_through_a_loop_over_a_tensor_and_into_a_written_backward(twinrun, piece):
    assert judge_piece(twinrun, piece, "new", status=1)["first_beyond"]["source"] == PIECES[piece]


@launchers_work
def test_a_factor_is_named_by_the_settings_that_a_layer_keeps_in_dicts(twinrun):
    values = values_of(judge_piece(twinrun, "adapter", "new", status=1)["first_beyond"])
    assert (values["scaling"], values["takes_root"]) == (("0.25", "0.5"), ("False", "True"))
    assert "login" not in values


@launchers_work
def test_a_loss_that_is_scaled_by_hand_passes_only_if_the_scale_is_taken_out(twinrun):
    assert judge_piece(twinrun, "scaled", "new", status=0)["within"]
    assert not judge_piece(twinrun, "scaled", "new wrong", status=1)["within"]


@launchers_work
def test_a_bug_that_widening_hides_is_found_in_the_16_bit_runs(twinrun):
    assert judge_piece(twinrun, "types", "new", status=0)["resolution"] < 1e-4
    rounding = judge_piece(twinrun, "types", "new wrong", status=1)
    assert rounding["agree_in_float32"]
    assert rounding["first_beyond"]["change_at"] == PIECES["types"]


FLATTENED = """import sys, torch
torch.manual_seed(0)
layer, x = torch.nn.Linear(8, 8), torch.randn(4, 6, 8)
y = layer(x.view(24, 8) if "flat" in sys.argv else x).tanh()
print((y.softmax(0) if "softmax" in sys.argv else y).square().sum().item())
"""


@launchers_work
def test_equal_values_in_another_shape_are_no_origin_until_the_shape_matters(twinrun):
    (twinrun.folder / "f.py").write_text(FLATTENED)

    def compare(change):
        other = f"{PYTHON} f.py flat {change}"
        return twinrun.report(
            "run", "--no-zoom", "-o", "s.h5", "--command-b", other, "--", PYTHON, "f.py", change
        )

    assert compare("plain")["verdict"] == "identical"
    first = compare("softmax")["first_difference"]
    assert (first["op"], first["facts"]["symptom"]) == ("aten::_softmax", "other_layout")


@launchers_work
def test_a_secret_near_the_lines_that_differ_stays_out_of_the_session(twinrun):
    secret = "hf_" + "aB3" * 12
    lines = [
        "import sys, torch",
        f'KEY = "{secret}"',
        *[""] * 4,
        "print(torch.ones(4) * float(sys.argv[1]))",
    ]
    (twinrun.folder / "f.py").write_text("\n".join(lines))
    options = ["--allow", "rounding", "-o", "s.h5", "--command-b", f"{PYTHON} f.py 3"]
    report = twinrun("run", "--json", *options, "--", PYTHON, "f.py", 2, status=1).stdout
    assert "KEY = " in report
    assert secret not in report
    assert secret.encode() not in (twinrun.folder / "s.h5").read_bytes()


MODEL = """import torch
from {helper} import SCALE
{blank_lines}
def forward(layer, x):
    return layer(x) * {factor}
"""
TRAIN = """import torch, model
torch.manual_seed(0)
x = torch.tensor([[float(word) for word in open("data.txt").read().split()]])
print(model.forward(torch.nn.Linear(4, 4), x * model.SCALE).tolist())
"""


@launchers_work
@pytest.mark.real_start
def test_a_git_revision_is_compared_with_the_working_tree_which_stays_as_it_is(twinrun, tmp_path):
    checkout = twinrun.folder = tmp_path / "checkout"
    (checkout / "old").mkdir(parents=True)
    (checkout / "old/helper.py").write_text("SCALE = 2\n")
    (checkout / "model.py").write_text(
        MODEL.format(helper="old.helper", blank_lines="", factor=0.5)
    )
    (checkout / "train.py").write_text(TRAIN)
    author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    for words in ("init", "add .", "commit -m first", "mv old/helper.py new.py"):
        subprocess.run(
            ["git", *author, *words.split()], cwd=checkout, check=True, capture_output=True
        )
    (checkout / "model.py").write_text(MODEL.format(helper="new", blank_lines="\n\n", factor=0.6))
    (checkout / "data.txt").write_text("1 2 3 4")
    before = state_of(checkout)

    options = ["-o", tmp_path / "s.h5", "--", PYTHON, "train.py"]
    text = twinrun("run", "--against", "HEAD", "--no-zoom", *options, status=1).stdout
    assert "First differs at model.py:5:  return layer(x) * 0.5" in text
    assert "Run B is at model.py:7:  return layer(x) * 0.6" in text
    assert state_of(checkout) == before
    assert "bad revision" in twinrun.refusal("run", "--against", "no-such-branch", *options)
