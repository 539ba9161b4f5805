"""`twinrun run --resume` checks a script that resumes by itself."""

import pytest
from conftest import state_of
from script_support import PROGRAMS, PYTHON, commented_lines, free_port

pytestmark = pytest.mark.cpu_only

SCRIPT = """import copy, os, sys, torch
class Warm(torch.nn.Linear):
    def __init__(self):
        super().__init__(4, 1)
        self.calls, self.password = 0, "sword" + "fishes"
    def forward(self, x):
        self.calls += "counts" in sys.argv
        self.password = self.password[::-1] if "counts" in sys.argv else self.password
        return super().forward(x) * (1 + self.calls)
torch.manual_seed(0)
data, model = torch.randn(8, 4), Warm()
optimizer = torch.optim.Adam(model.parameters(), 0.1)
saved_optimizer = copy.deepcopy(optimizer) if "copy" in sys.argv else optimizer
first = 0
if os.path.exists("last.pt") and "forgets" not in sys.argv:
    first, weights, moments = torch.load("last.pt")
    model.load_state_dict(weights)
    optimizer.load_state_dict(moments)
    if "resets" in sys.argv:
        optimizer.state.clear()
for step in range(first, 8):
    optimizer.zero_grad()
    model(data[step]).square().sum().backward()
    optimizer.step()
    if step % 3 == 2 and "unsaved" not in sys.argv:
        torch.save((step + 1, model.state_dict(), saved_optimizer.state_dict()), "last.tmp")
        os.replace("last.tmp", "last.pt")
"""


def resume(twinrun, *words):
    (twinrun.folder / "train.py").write_text(SCRIPT)
    return ["run", "--resume", "-o", "s.h5", "--", PYTHON, "train.py", *words]


def test_an_exact_resume_is_compared_from_the_first_checkpoint_and_writes_no_real_file(twinrun):
    report = twinrun.report(*resume(twinrun))
    assert (report["verdict"], report["step_offset"], report["steps_compared"]) == (
        "identical",
        3,
        5,
    )
    assert not list(twinrun.folder.glob("last.*"))


def test_only_what_run_a_wrote_is_copied_for_run_b(twinrun):
    words = resume(twinrun)
    (twinrun.folder / "data.bin").write_text("real")
    check = "assert os.stat('data.bin').st_ino == int(os.environ['INODE'])\n"
    (twinrun.folder / "train.py").write_text(SCRIPT + check)
    inode = str((twinrun.folder / "data.bin").stat().st_ino)
    assert twinrun.report(*words, INODE=inode)["step_offset"] == 3


def test_a_lost_attribute_is_named_with_both_values_and_a_secret_one_is_masked(twinrun):
    first = twinrun.report(*resume(twinrun, "counts"))["first_difference"]
    assert first["cause"] == "state"
    assert {"name": "model.calls", "a": "3", "b": "0"} in first["values"]
    assert b"swordfishes" not in (twinrun.folder / "s.h5").read_bytes()


def test_a_saved_copy_is_noticed(twinrun):
    first = twinrun.report(*resume(twinrun, "copy"))["first_difference"]
    assert first["change_at"] == "train.py:26"
    assert "is not the one in training" in first["advice"]


def test_state_that_the_script_restores_is_not_advised_to_be_restored(twinrun):
    advice = twinrun.report(*resume(twinrun, "resets"))["first_difference"]["advice"]
    assert "The program restores it at train.py:18" in advice
    assert "Save optimizer" not in advice


def test_an_optimizer_inside_the_restored_one_is_named(twinrun):
    words = resume(twinrun)
    inner = "inner = torch.optim.AdamW(model.parameters(), 0.1)\nfirst = 0"
    text = SCRIPT.replace("first = 0", inner).replace("optimizer.step()", "inner.step()")
    (twinrun.folder / "train.py").write_text(text.replace("optimizer.zero", "inner.zero"))
    first = twinrun.report(*words)["first_difference"]
    assert "the state of the AdamW at train.py:14 was not restored" in first["evidence"]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("torch.set_rng_state(torch.get_rng_state())", "Save torch.get_rng_state()"),
        ("torch.set_rng_state(torch.Generator().get_state())", "The program restores it at"),
    ],
)
def test_putting_back_a_generators_own_state_is_no_restoring(twinrun, line, advice):
    words = resume(twinrun)
    text = SCRIPT.replace("first = 0", f"first = 0\n{line}").replace("data[step]", "torch.rand(4)")
    (twinrun.folder / "train.py").write_text(text)
    assert advice in twinrun.report(*words)["first_difference"]["advice"]


def test_a_run_that_starts_over_gets_no_verdict(twinrun):
    done = twinrun(*resume(twinrun, "forgets"), status=2)
    assert done.stdout.startswith("No verdict: run B started over")


def test_a_resume_that_trains_one_step_too_many_gets_no_all_clear(twinrun):
    words = resume(twinrun)
    text = SCRIPT.replace("range(first, 8)", "range(max(first - 1, 0), 8)")
    (twinrun.folder / "train.py").write_text(text.replace("data[step]", "data[0]"))
    headline, _, advice, *_ = twinrun(*words, status=2).stdout.splitlines()
    assert headline.endswith("equal for 5 steps, but run A ends 1 step before the other.")
    assert advice.endswith("--steps 8.")


def test_a_rank_that_gets_another_ranks_generator_is_led_to_the_line_that_restores_it(twinrun):
    world = f"WORLD_SIZE=2 MASTER_ADDR=127.0.0.1 MASTER_PORT={free_port()} GLOO_SOCKET_IFNAME=lo"
    launcher = ["sh", "-c", f'for rank in 0 1; do RANK=$rank {world} "$@" & done; wait', "sh"]
    words = [*launcher, PYTHON, PROGRAMS / "resuming_ranks.py"]
    first = twinrun.report("run", "--resume", "-o", "s.h5", "--", *words)["first_difference"]
    assert (first["step"], first["rank"]) == (2, 1)
    (line,) = commented_lines("resuming_ranks.py", "restores")
    assert f"restores it at {line}" in first["advice"]
    assert "by another rank" in first["advice"]


def test_a_script_without_a_checkpoint_is_told_so(twinrun):
    assert "nothing to resume" in twinrun(*resume(twinrun, "unsaved"), status=2).stderr


@pytest.mark.parametrize("option", ["--parallel", "--in-place"])
def test_options_that_cannot_work_with_it_are_refused(twinrun, option):
    name, *rest = resume(twinrun)
    before = state_of(twinrun.folder)
    assert "--resume starts run B after run A" in twinrun.refusal(name, option, *rest)
    assert state_of(twinrun.folder) == before


def test_a_batch_that_was_drawn_ahead_leads_with_the_generator_that_was_lost(twinrun):
    (twinrun.folder / "train.py").write_text("""import os, torch
torch.manual_seed(0)
model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
first = 0
if os.path.exists("last.pt"):
    first = 2
    model.load_state_dict(torch.load("last.pt"))
x = torch.randn(4)
for step in range(first, 4):
    loss = model(x).sum()
    x = torch.randn(4)
    optimizer.zero_grad(), loss.backward(), optimizer.step()
    if step == 1:
        torch.save(model.state_dict(), "last.pt")
""")
    text = twinrun("run", "--resume", "-o", "s.h5", "--", PYTHON, "train.py", status=1).stdout
    assert "may be because PyTorch's generator was not restored" in text.splitlines()[0]
    assert "a batch that was fetched ahead" in text
