"""Trials test which input causes a difference, and the report claims no more than they showed."""

import json
import os
import re

import h5py
import pytest
from cause_check import judge
from cause_programs import SOURCES
from conftest import BIN
from script_support import PYTHON, command

pytestmark = [pytest.mark.searches, pytest.mark.cpu_only]

LOOP = """
model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(2):
    model(torch.ones(4) * value).sum().backward()
    optimizer.step()
"""


def script(twinrun, text):
    (twinrun.folder / "train.py").write_text(text)
    return ["--", PYTHON, "train.py"]


def run(twinrun, text, **env):
    return twinrun.report("run", "-o", "s.h5", *script(twinrun, text), **env)


def trail_of(report):
    return [each["source"] for each in report["first_difference"]["trail"]]


@pytest.mark.parametrize("seed", range(3 * len(SOURCES)))
def test_a_generated_cause_is_tested_and_its_decoys_are_not_blamed(seed):
    result = judge(seed, BIN / "twinrun", PYTHON)
    assert (result.is_right, result.is_tested) == (True, True), result.story
    assert not result.names_a_wrong_line, result.story


CLOCK = """import random, time, torch
name = random.randint(0, 10**9)
def jitter():
    return time.time() % 1
torch.manual_seed(0)
value = jitter()"""


def test_six_starts_test_the_cause_and_keep_the_values_and_the_session_has_it_all(twinrun):
    report = run(twinrun, CLOCK + LOOP)
    first, search = report["first_difference"], report["cause_search"]
    assert (first["change_at"], first["certainty"]) == ("train.py:4", "tested")
    assert trail_of(report) == ["train.py:4", "train.py:6", "train.py:10"]
    assert (search["outcome"], len(search["trials"])) == ("found", 4)
    assert report["origin_values"]["operands"]
    assert not report["origin_values"]["are_from_other_runs"]
    assert twinrun.report("report", "s.h5")["first_difference"] == first
    text = twinrun("report", "s.h5", status=1).stdout
    assert "The line to change is train.py:4:  return time.time() % 1" in text
    assert re.search(r"\n  1 +all of run A's inputs +run A's result\n", text)


def test_a_stop_during_the_trials_keeps_the_first_pairs_answer(twinrun):
    waits = "\nimport os\ntime.sleep(600 if os.getenv('WANDB_MODE') == 'disabled' else 0)"
    twinrun.env.pop("WANDB_MODE", None)
    launcher = twinrun.start("run", "--json", "-o", "s.h5", *script(twinrun, CLOCK + waits + LOOP))
    lines = iter(launcher.stderr.readline, "")
    assert any(line.startswith("Diverged at step 0") for line in lines)
    launcher.terminate()
    report = json.loads(launcher.communicate()[0])
    assert (report["verdict"], report["cause_search"]["why_not"]) == ("diverged", "It was stopped.")
    assert twinrun.report("report", "s.h5")["first_difference"]["certainty"] == "unknown"


def test_compare_tests_nothing_and_prints_the_command_that_would(twinrun):
    target = script(twinrun, CLOCK + LOOP)
    for name in "ab":
        twinrun("record", "-o", f"{name}.h5", *target)
    assert twinrun.report("compare", "a.h5", "b.h5")["first_difference"]["certainty"] == "unknown"
    text = twinrun("compare", "a.h5", "b.h5", status=1).stdout
    assert f"To test the cause: twinrun run -o test.h5 --steps 1 -- {PYTHON} train.py" in text
    assert "train.py:4 reads the clock" in text


def test_a_difference_that_no_input_explains_blames_no_decoy(twinrun):
    text = """import random, time, torch
name, began = random.random(), time.time()
torch.manual_seed(0)
value = torch.tensor(int.from_bytes(open("/dev/urandom", "rb").read(3), "big"))"""
    report = run(twinrun, text + LOOP)
    first = report["first_difference"]
    assert (report["cause_search"]["outcome"], first["certainty"]) == ("no_input", "unknown")
    assert (first["leads"], first["change_at"]) == ([], first["source"])
    assert "no recorded input explains it" in first["evidence"]


def test_an_unrecorded_source_is_followed_through_the_variables(twinrun):
    text = """import torch
def noise():
    harmless = open("/dev/urandom", "rb").read(4)
    raw = open("/dev/urandom", "rb").read(3)
    number = int.from_bytes(raw, "big")
    return number / 2**24
torch.manual_seed(0)
value = noise()"""
    first = run(twinrun, text + LOOP)["first_difference"]
    assert (first["change_at"], first["certainty"]) == ("train.py:4", "tested")
    assert "`raw` at train.py:4 differs, and no recorded input explains that" in first["evidence"]


@pytest.mark.real_start
def test_the_hash_seed_is_followed_to_a_line_though_the_program_sets_its_variable(twinrun):
    text = """import os, torch
os.environ["PYTHONHASHSEED"] = "0"
torch.manual_seed(0)
bucket = "label".__hash__() % 100003
value = bucket / 100003"""
    first = run(twinrun, text + LOOP)["first_difference"]
    assert (first["change_at"], first["leads"][0]["reason"]) == ("train.py:4", "hash_seed")


@pytest.mark.real_start
def test_the_hooks_leave_a_program_as_it_is_and_keep_its_secrets(twinrun):
    done = twinrun("run", "-o", "s.h5", *command("odd_habits.py"))
    assert "A| cleaned up" in done.stderr
    with h5py.File(twinrun.folder / "s.h5") as session:
        assert 918273645 not in session["runs/a/trace/values"]["number"]
    assert b"correcthorse" not in (twinrun.folder / "s.h5").read_bytes()


def test_two_readings_of_a_clock_that_only_time_something_are_not_blamed(twinrun):
    text = """import random, time, torch
torch.manual_seed(0)
began = time.time()
noise = random.Random().random()
value = noise * (1 if time.time() >= began else 2)"""
    first = run(twinrun, text + LOOP)["first_difference"]
    assert [lead["line"] for lead in first["leads"]] == ["train.py:4"]


def test_two_causes_of_one_difference_are_both_named(twinrun):
    text = """import os, time, torch
torch.manual_seed(0)
began = time.time()
now = time.time_ns() % 9973
value = now + int.from_bytes(os.urandom(3), "big") / 2**12"""
    first = run(twinrun, text + LOOP)["first_difference"]
    assert {lead["line"] for lead in first["leads"]} == {"train.py:4", "train.py:5"}


def test_a_printed_result_has_its_cause_tested(twinrun):
    text = "import random, torch\ntorch.manual_seed(0)\nvalue = 1" + LOOP
    text += "name = random.random()\nprint('accuracy', random.Random().random())\n"
    first = run(twinrun, text)["first_difference"]
    assert (first["change_at"], first["certainty"]) == ("train.py:10", "tested")


@pytest.mark.real_start
def test_a_set_of_objects_is_followed_and_a_program_can_still_find_its_own_process(twinrun):
    text = """import os, torch
os.stat(f"/proc/{os.getpid()}")
torch.manual_seed(0)
class Part:
    def __init__(self, number):
        self.name, self.weight = f"part {number}", torch.randn(2)
    def __hash__(self):
        return hash(self.name)
parts = set(map(Part, range(40)))
rows = [each.weight.sum().item() for each in parts]
value = sum(row * 1.1**at for at, row in enumerate(rows))"""
    first = run(twinrun, text + LOOP)["first_difference"]
    assert (first["change_at"], first["certainty"]) == ("train.py:10", "tested")


def test_a_trial_never_signals_the_process_whose_id_it_was_given(twinrun):
    text = """import os, torch
torch.manual_seed(0)
number = os.getpid()
os.kill(number, 0)
value = number % 9973"""
    first = run(twinrun, text + LOOP)["first_difference"]
    assert (first["change_at"], first["certainty"]) == ("train.py:3", "tested")


@pytest.mark.real_start
def test_the_hooks_leave_compiled_code_whole(twinrun):
    text = """import time, torch
torch.manual_seed(0)
@torch.compile(fullgraph=True, backend="eager")
def scale(x, names={"a", "b"}):
    return x * len(dict.fromkeys(["a"])) * len(sorted(names)) * (id(x) != 0) * (hash(3) == 3)
value = scale(torch.tensor(time.time() % 1))"""
    first = run(twinrun, text + LOOP)["first_difference"]
    assert (first["change_at"], first["certainty"]) == ("train.py:6", "tested")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("g = torch.Generator().manual_seed(1)\nvalue = torch.randn(4)", "at train.py:2 is never"),
        ("value = torch.randn(4)\ntorch.manual_seed(1)", "at train.py:3 is not in force"),
        ("torch.manual_seed(1)\nvalue = random.random()", "at train.py:2 reaches only PyTorch's"),
    ],
)
def test_the_report_says_why_the_users_seed_missed(twinrun, text, words):
    report = run(twinrun, f"import random, torch\n{text}\nprint(torch.ones(4) * value)")
    assert words in report["first_difference"]["advice"]


@pytest.mark.real_start
def test_a_spawned_process_is_said_to_inherit_no_seed(twinrun):
    text = """import torch
def work(rank):
    model = torch.nn.Linear(4, 1)
    model(torch.ones(4)).sum().backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()
if __name__ == "__main__":
    torch.manual_seed(0)
    torch.multiprocessing.spawn(work)
"""
    report = twinrun.report("run", "--no-zoom", "-o", "s.h5", *script(twinrun, text))
    assert "does not inherit the seed from train.py:7" in report["first_difference"]["advice"]
    assert trail_of(report) == ["train.py:8", "train.py:3"]


@pytest.mark.real_start
def test_an_input_of_one_spawned_rank_is_tested(twinrun, common_folder):
    text = """import os, time, torch, torch.distributed as dist
def work(rank, store):
    dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    torch.manual_seed(0)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
    value = time.time() % 1 if rank else 1
    model(torch.ones(4) * value).sum().backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()
    dist.destroy_process_group()
if __name__ == "__main__":
    store = os.environ["COMMON_FOLDER"] + "/" + os.readlink("/proc/self")
    torch.multiprocessing.spawn(work, (store,), 2)
"""
    first = run(twinrun, text, GLOO_SOCKET_IFNAME="lo")["first_difference"]
    assert (first["rank"], first["change_at"], first["certainty"]) == (1, "train.py:6", "tested")


LIBRARY = """import numpy
class Lazy:
    _rng = None
    def _draw(self):
        self._rng = self._rng or numpy.random.default_rng()
        return self._rng.random()
class Space(Lazy):
    def seed(self, seed=None):
        self._rng = numpy.random.default_rng(seed)
    def sample(self):
        return self._draw()
class Env(Lazy):
    def reset(self, *, seed=None):
        self._rng = numpy.random.default_rng(seed)
    def step(self):
        return self._draw()
"""


@pytest.mark.parametrize(("kind", "call"), [("Space", "sample"), ("Env", "step")])
def test_the_advised_call_seeds_a_librarys_generator(twinrun, kind, call):
    packages = twinrun.folder / "site-packages"
    packages.mkdir()
    (packages / "worlds.py").write_text(LIBRARY)
    text = f"import torch, worlds\ntorch.manual_seed(0)\nit = worlds.{kind}()\nvalue = it.{call}()"
    env = {"PYTHONPATH": os.fspath(packages)}
    advice = run(twinrun, text + LOOP, **env)["first_difference"]["advice"]
    edit = re.search(rf"through {kind}(\.\w+\(seed=0\))", advice)[1]
    mended = text.replace("\nvalue", f"\nit{edit}\nvalue")
    assert run(twinrun, mended + LOOP, **env)["verdict"] == "identical"
