"""Each kind of event behind a difference gives the line to change, and what to change it to."""

import json
import re
import subprocess

import pytest
from conftest import BIN
from script_support import PROGRAMS, PYTHON, command, commented_lines

# The cause, and what the evidence and the advice say.
CASES = {
    "never_seeded_python": ("random-state", r"Python's global.* random\.seed\(0\)"),
    "never_seeded_numpy": ("random-state", r"NumPy's global.* numpy\.random\.seed\(0\)"),
    "private_numpy": ("random-state", r"`default_rng\(\)` at \S+ has no seed.*default_rng\(0\)"),
    "private_python": ("random-state", r"`random.Random\(\)` at \S+ has no seed, and is first"),
    "legacy_numpy": ("random-state", "`RandomState` at .* got 100000 in run A and 100001 in"),
    "other_seed": ("random-state", "`manual_seed` at .* got 1841 in run A and 977 in run B"),
    "private_torch": ("random-state", "got 0 in run A and 1 in run B"),
    "extra_host_draw": ("random-state", "only run B draws from Python's global generator"),
    "shifted_shuffle": ("random-state", "only run B draws"),
    "split_again": ("random-state", "only run B draws from PyTorch's generator"),
    "seeded_again": ("random-state", "only run B calls `manual_seed`.*0 in A, 1337 in B"),
    "printed_draw": ("random-state", r"never seeded.*torch\.manual_seed\(0\)"),
    "missed_keys": ("state", r"missed 2\.weight, 2\.bias.*fc\.weight"),
    "not_loaded": ("state", r"nothing was loaded into 2\.weight, 2\.bias"),
    "left_in_training": ("random-state", r"Call model\.eval\(\)"),
    "dropout_in_eval": ("random-state", r"training=self\.training"),
    "left_in_eval": ("state", "run B has this module in eval mode"),
    "autocast_cache": ("state", "reuses its casts of the old weights"),
    "recomputation": ("random-state", "preserve_rng_state=True"),
    "listing_order": ("data", r"`glob` at \S+ lists the same names in another order"),
    "set_of_tensors": ("data", "the same tensors in another order"),
    "forked_worker": ("random-state", "has no seed.*sample 5 is the first"),
    "one_sample": ("data", "sample 3 is the first"),
    "worker_seed": ("random-state", "got 0 in run A and 1 in run B"),
    "arrival_order": ("data", "in_order=True"),
    "worker_count": ("data", "num_workers: 1 in A, 0 in B"),
    "lost_generator": ("random-state", "PyTorch's generator was not restored.*set_rng_state"),
    "lost_schedule": ("state", r"StepLR.*not restored \(last_epoch: 4 in A, 1 in B"),
    "lost_scale": ("state", "loss scale: 16 in A, 8 in B"),
    "lost_moments": ("state", "optimizer's state was not restored"),
    "lost_counter": ("state", "updates: 4 in A, 1 in B"),
    "lost_position": ("state", "samples: 3 in A, 0 in B"),
    "swapped_moments": ("state", "wrong parameters"),
    "other_weights": ("state", r"missed 0\.weight.*module\.0\.weight"),
    "custom_op": ("accumulation-order", "differ by rounding"),
    "generated_file": ("data", "different arguments"),
}
OTHER_CASES = ["overwritten", "lost_nothing", "lost_everything"]


def line_of(case):
    lines = commented_lines("leads.py", "[a-z_ ]+")
    return next(line for line, names in lines.items() if case in names.split())


def reports_on(*cases):
    words = [PYTHON, "-B", PROGRAMS.parent / "lead_check.py", BIN / "twinrun", *cases]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def reports():
    return reports_on(*CASES, *OTHER_CASES)


@pytest.mark.cpu_only  # CUDA does not survive a fork.
@pytest.mark.parametrize("case", CASES)
def test_the_line_and_the_change_are_named(reports, case):
    first, (cause, words) = reports[case]["first_difference"], CASES[case]
    said = f"{first['evidence']}. {first['advice']}"
    assert (first["cause"], first["change_at"]) == (cause, line_of(case)), said
    assert re.search(words, said)


@pytest.mark.cpu_only
def test_draws_that_are_overwritten_and_a_whole_resume_are_no_difference(reports):
    assert reports["overwritten"]["verdict"] == reports["lost_nothing"]["verdict"] == "identical"


@pytest.mark.cpu_only
def test_everything_that_a_resume_has_lost_is_listed_with_both_values(reports):
    first = reports["lost_everything"]["first_difference"]
    values = {each["name"]: (each["a"], each["b"]) for each in first["values"]}
    assert values["last_epoch"] == ("3", "0")
    assert values["loss scale"] == ("16", "8")
    assert values["0.weight.step"] == ("present", "missing")
    assert [round(float(each), 6) for each in values["learning rate"]] == [0.005, 0.05]
    assert "torch generator state" in values


@pytest.mark.cpu_only
def test_a_resume_is_found_by_its_file_when_the_weights_are_not_the_saved_ones(reports):
    assert reports["other_weights"]["step_offset"] == 2


@pytest.mark.cpu_only
@pytest.mark.needs_library
def test_a_notebooks_cell_and_line_are_named():
    assert reports_on("notebook")["notebook"]["first_difference"]["change_at"] == "In[2]:2"


@pytest.mark.cpu_only
def test_a_spawned_worker_tells_the_line_in_its_transform(twinrun):
    report = twinrun.report("run", "-o", "s.h5", *command("leads.py", "spawned_worker", 0))
    assert report["first_difference"]["change_at"] == line_of("spawned_worker")
    assert "sample 5" in report["first_difference"]["evidence"]


def test_the_session_shows_the_lines_as_they_were_and_a_gpus_seed_has_its_line(twinrun):
    script = twinrun.folder / "train.py"
    script.write_text(
        "import sys, torch\n"
        "torch.manual_seed(int(sys.argv[1]))  # <b>seeding\n"
        "size = 3\n"
        "print(torch.rand(size))\n"
    )
    options = ["--command-b", f"PYTHONPATH='a b' {PYTHON} train.py 2", "-o", "s.h5"]
    first = twinrun.report("run", *options, "--", PYTHON, "train.py", 1)["first_difference"]
    assert (first["source"], first["change_at"]) == ("train.py:4", "train.py:2")
    assert first["values"] == [{"name": "seed", "a": "1", "b": "2"}]
    script.write_text("edited\n" * 4)
    text = twinrun("report", "s.h5", status=1).stdout
    assert ">    2  torch.manual_seed(int(sys.argv[1]))  # <b>seeding\n" in text


@pytest.mark.cpu_only
def test_the_size_of_ddps_buckets_is_named(twinrun):
    (twinrun.folder / "train.py").write_text("""
import sys, torch
rank = int(sys.argv[3])
torch.distributed.init_process_group("gloo", "file://" + sys.argv[2], world_size=3, rank=rank)
torch.manual_seed(0)
layers = torch.nn.Sequential(*[torch.nn.Linear(32, 32) for _ in range(3)])
model = torch.nn.parallel.DistributedDataParallel(layers, bucket_cap_mb=float(sys.argv[1]))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(2):
    model(torch.full((32,), 1.1**rank)).square().sum().backward()
    optimizer.step()
torch.distributed.destroy_process_group()
""")
    ranks = 'for RANK in 0 1 2; do RANK=$RANK WORLD_SIZE=3 "$@" $RANK & done; wait'
    for size in (25, 0.002):
        words = [
            "sh",
            "-c",
            ranks,
            "sh",
            PYTHON,
            "train.py",
            size,
            twinrun.folder / f"{size}.store",
        ]
        twinrun("record", "-o", f"{size}.h5", "--", *words, GLOO_SOCKET_IFNAME="lo")
    first = twinrun.report("compare", "25.h5", "0.002.h5")["first_difference"]
    assert (first["cause"], first["change_at"]) == ("environment", "train.py:7")
    assert "allreduce" in first["op"]
    assert first["values"] == [{"name": "bucket_cap_mb", "a": "25", "b": "0.002"}]


COMPILED = """
import random, sys, torch, torch._inductor.config
torch._inductor.config.compile_threads = 1
torch._inductor.config.cpp.simdlen = 1 if "scalar" in sys.argv else None
torch.manual_seed(0), random.seed(0)
def energy(values):
    squares = values * values * random.random()
    return squares.sum(-1)
work = (lambda values: values + torch.rand_like(values)) if "draw" in sys.argv else energy
print((work if "eager" in sys.argv else torch.compile(work, fullgraph=True))(torch.randn(8, 999)))
"""


def compiled_against(twinrun, *words):
    (twinrun.folder / "train.py").write_text(COMPILED)
    options = ["--command-b", " ".join([PYTHON, "train.py", *words]), "-o", "s.h5"]
    return twinrun.report("run", *options, "--", PYTHON, "train.py", words[0])["first_difference"]


@pytest.mark.cpu_only
def test_a_generated_kernel_is_named_with_the_line_that_adds(twinrun):
    first = compiled_against(twinrun, "sum", "scalar")
    assert (first["cause"], first["change_at"]) == ("environment", "train.py:8")
    assert first["leads"][0]["call"].startswith("cpp_fused")


@pytest.mark.cpu_only
def test_the_compilers_own_random_stream_is_named(twinrun):
    first = compiled_against(twinrun, "draw", "eager")
    assert first["cause"] == "random-state"
    assert "fallback_random" in first["advice"]


@pytest.mark.cpu_only
def test_the_line_that_takes_a_sets_order_is_named(twinrun):
    (twinrun.folder / "train.py").write_text("""import torch
known = sorted(word for word in set("abc"))
words = set(map(str, range(40)))
numbers = {word: number for number, word in enumerate(words)}
print(torch.nn.Identity()(torch.tensor([numbers["7"], numbers["8"], numbers["9"]])))
""")
    options = ["--command-b", f"PYTHONHASHSEED=2 {PYTHON} train.py", "-o", "s.h5"]
    report = twinrun.report("run", *options, "--", PYTHON, "train.py", PYTHONHASHSEED="1")
    assert report["first_difference"]["change_at"] == "train.py:4"
