"""`--kernels portable`: the same bits everywhere, and never a silent exception."""

from pathlib import Path

import pytest
from conftest import PYTHON
from script_support import command

DEVICE_CHECKS = Path(__file__).parents[1] / "device"
PORTABLE = "--kernels", "portable"
TRAINING = """import torch
torch.manual_seed(0)
model = torch.nn.Linear(40, 40)
optimizer = torch.optim.Adam(model.parameters())
for _ in range(2):
    out = model(torch.randn(40, 40))
    {line}
    out.square().mean().backward()
    optimizer.step()
"""


def script(twinrun, text):
    (twinrun.folder / "train.py").write_text(text)
    return "--", PYTHON, "train.py"


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("instructions", "threads"), [("avx512", "2"), ("avx2", "3"), ("default", "1")]
)
def test_trainings_of_200_steps_end_in_the_kept_hashes(twinrun, instructions, threads):
    variables = {
        "OMP_NUM_THREADS": threads,
        "MKL_NUM_THREADS": threads,
        "OMP_WAIT_POLICY": "passive",
    }
    if instructions != "avx512":  # PyTorch would use it even on a CPU that lacks it.
        variables["ATEN_CPU_CAPABILITY"] = instructions
    program = DEVICE_CHECKS / "portable_trainings.py"
    done = twinrun("exec", *PORTABLE, "--", PYTHON, program, "cpu", status=None, **variables)
    assert (done.stdout.count("ok  portable"), done.returncode) == (6, 0), done.stdout + done.stderr


@pytest.mark.cpu_only
@pytest.mark.sanitized
def test_each_op_is_within_twice_pytorchs_error(twinrun):
    program = "--", PYTHON, DEVICE_CHECKS / "portable_ops.py", "reference.pt"
    twinrun("exec", "--kernels", "stock", *program)
    done = twinrun("exec", *PORTABLE, *program, "cpu", status=None)
    assert done.stdout.startswith("ok "), done.stdout + done.stderr


@pytest.mark.parametrize(
    "promise",
    [
        "rows_do_not_depend_on_their_batch",
        "decoding_equals_one_pass",
        "numbers_have_their_distributions",
        "a_saved_state_restores_the_numbers",
        "rewinding_the_cpu_repeats_only_the_cpus_numbers",
        "layers_keep_their_options",
        "the_forms_of_an_optimizer_agree",
        "special_values_are_kept",
        pytest.param("wrong_arguments_still_raise", marks=pytest.mark.sanitized),
    ],
)
def test_the_promise_holds(twinrun, promise):
    done = twinrun("exec", *PORTABLE, *command("portable_promises.py", promise), status=None)
    assert (done.returncode, done.stderr) == (0, "")


def test_exec_stops_at_an_op_without_a_portable_kernel_even_inside_a_try(twinrun):
    line = "try: torch.linalg.svdvals(out)\n    except BaseException: pass"
    done = twinrun("exec", *PORTABLE, *script(twinrun, TRAINING.format(line=line)), status=2)
    assert "aten::_linalg_svd at train.py:7 has no portable kernel" in done.stderr


@pytest.mark.parametrize("level", ["ops", "state"])
def test_a_report_says_that_runs_with_such_an_op_are_not_portable(twinrun, level):
    target = script(twinrun, TRAINING.format(line="torch.linalg.svdvals(out)"))
    text = " ".join(
        twinrun("run", *PORTABLE, "--level", level, "-o", "s.h5", *target).stdout.split()
    )
    assert "for 2 steps, but not portable." in text
    assert "The runs are not portable: aten::_linalg_svd at train.py:7" in text


@pytest.mark.cpu_only
def test_a_composite_op_that_computes_by_itself_is_no_exception(twinrun):
    line = "torch.mkldnn_convolution(*[out[None, None]] * 2, None, [0, 0], [1, 1], [1, 1], 1)"
    target = script(twinrun, TRAINING.format(line=line))
    assert "aten::mkldnn_convolution" in twinrun("exec", *PORTABLE, *target, status=2).stderr


def test_compiled_code_runs_eagerly_and_the_user_is_told(twinrun):
    line = "assert torch.equal(torch.compile(lambda x: x.exp().sum())(out), out.exp().sum())"
    done = twinrun("exec", *PORTABLE, *script(twinrun, TRAINING.format(line=line)))
    assert done.stderr.count("Compiled code runs eagerly") == 1


@pytest.mark.cpu_only
def test_a_recorded_runs_workers_make_the_same_batches_as_under_exec(twinrun):
    target = script(
        twinrun,
        """import torch
torch.manual_seed(0)
noisy = lambda samples: torch.randn(20).exp().sum()
for batch in torch.utils.data.DataLoader(range(2), num_workers=1, collate_fn=noisy):
    print("batch", torch.nn.Linear(1, 1)(batch[None]).item())
""",
    )
    printed = twinrun("exec", *PORTABLE, *target).stdout.splitlines()
    recorded = twinrun("record", *PORTABLE, "-o", "s.h5", *target)
    assert len(printed) == 2
    assert all(line in recorded.stdout + recorded.stderr for line in printed)


@pytest.mark.cpu_only
def test_a_resume_from_a_saved_generator_is_exact(twinrun):
    resumed = f"{PYTHON} {command('variants.py')[-1]} resume"
    options = "-o", "s.h5", "--command-b", resumed, *command("variants.py", "save")
    assert twinrun.report("run", *PORTABLE, *options)["verdict"] == "identical"


def test_portable_kernels_are_for_all_ops_or_none(twinrun):
    for options in (["--kernels", "cumsum=portable"], [*PORTABLE, "--kernels-b", "cumsum=stock"]):
        assert "all ops or none" in twinrun.refusal("run", *options, "-o", "s.h5", "--", "python")
