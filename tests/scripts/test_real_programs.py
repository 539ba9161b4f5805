"""Reproducible programs are identical, and the probe changes no bit of them."""

import subprocess

import h5py
import pytest
from conftest import BIN
from script_support import PYTHON, command

FEATURES = [
    "loaders",
    "two_optimizers",
    "accumulation_with_a_scaler",
    "sparse_and_complex",
    "checkpointing",
    "closures_and_scratch",
    "scripted_and_filled_by_masks",
    "a_busy_thread",
    "odd_modules_and_a_dispatch_mode",
]


def check_against_no_probe(twinrun, program, *arguments):
    """Returns the report of two recordings whose scratch memory differs."""
    words = command(program, *arguments)
    recorded = [
        twinrun(
            "record", "--tensors", "none", "-o", f"{junk}.h5", *words, MALLOC_PERTURB_=junk
        ).stderr
        for junk in ("194", "195")
    ]
    plain = subprocess.run(
        words[1:], cwd=twinrun.folder, env=twinrun.env, capture_output=True, text=True, check=True
    )
    digests = [word for word in plain.stdout.split() if len(word) == 64]
    assert digests
    assert all(digest in output for digest in digests for output in recorded)
    return twinrun.report("compare", "194.h5", "195.h5")


@pytest.mark.real_start
@pytest.mark.sanitized
def test_pytorchs_features_make_one_step_a_turn_and_no_alarm(twinrun):
    report = check_against_no_probe(twinrun, "real.py", *FEATURES)
    assert (report["verdict"], report["steps_compared"]) == ("identical", 2 * len(FEATURES))
    assert not any("not read" in note for note in report["not_observed"])


@pytest.mark.cpu_only  # Triton's interpreter lacks functions that these compiled kernels call.
def test_a_cold_and_a_warm_compile_cache_are_identical_and_the_report_says_what_it_missed(twinrun):
    twinrun.env["TORCHINDUCTOR_CACHE_DIR"] = str(twinrun.folder / "cache")
    report = check_against_no_probe(twinrun, "real.py", "compiled")
    assert (report["verdict"], report["steps_compared"], report["harmless"]) == ("identical", 2, [])
    assert "torch.compile" in " ".join(report["not_observed"])


@pytest.mark.cpu_only
@pytest.mark.needs_library
@pytest.mark.parametrize("library", ["torchvision", "timm", "lightning", "transformers"])
def test_a_library_that_is_installed(twinrun, library):
    probe = f"import importlib.util as u; raise SystemExit(not u.find_spec('{library}'))"
    if subprocess.run([PYTHON, "-c", probe]).returncode != 0:
        pytest.skip(f"{library} is not installed")
    report = check_against_no_probe(twinrun, "frameworks.py", library)
    assert (report["verdict"], report["steps_compared"]) == ("identical", 3)


@pytest.mark.real_start
def test_layers_have_pytorchs_names_and_a_library_line_has_its_caller(twinrun):
    library = twinrun.folder / "site-packages"
    library.mkdir()
    (library / "blur.py").write_text(
        "import torch\nclass Blur(torch.nn.Module):\n    def forward(self, x):\n"
        "        return torch.nn.functional.pad(x, (2, 2, 2, 2), mode='reflect')\n"
    )
    (library / "sitecustomize.py").write_text("print('their own sitecustomize')")
    (twinrun.folder / "train.py").write_text(
        "import torch, blur\ntorch.manual_seed(0)\n"
        "model = torch.nn.Sequential(torch.nn.Conv2d(1, 64, 1), blur.Blur())\n"
        "for _ in range(3):\n"
        "    model(torch.randn(4, 1, 6, 6)).mul(torch.randn(10, 10)).sum().backward()\n"
    )
    options = ["--kernels", "shuffled", "-o", "s.h5", "--", PYTHON, "train.py"]
    done = twinrun("run", *options, status=1, PYTHONPATH=str(library))
    assert "B| their own sitecustomize" in done.stderr
    report = twinrun.report("report", "s.h5")
    first = report["first_difference"]
    assert (first["module"], first["source"], first["called_from"]) == (
        "1",
        "site-packages/blur.py:4",
        "train.py:5",
    )
    assert report["steps_compared"] == 3
    with h5py.File(twinrun.folder / "s.h5") as file:
        assert set(file["runs/a/tensors"]) == {"0", "1", "Sequential", "0.weight", "0.bias"}


def test_a_module_that_only_wraps_a_function_is_no_layer(twinrun):
    (twinrun.folder / "train.py").write_text("""import torch
def as_module(function):
    class Func(torch.nn.Module):
        def forward(self, x):
            return function(x)
    return Func()
rotate = as_module(torch.sin)
class Model(torch.nn.Linear):
    def forward(self, x):
        return self.own(rotate(super().forward(x)))
model = Model(2, 2)
model.own = as_module(torch.cos)
model(torch.randn(2))
""")
    report = twinrun.report("run", "--no-zoom", "-o", "s.h5", "--", PYTHON, "train.py")
    assert [layer["name"] for layer in report["layers"]] == ["own", "Model"]


@pytest.mark.cpu_only
@pytest.mark.real_start
def test_a_fork_server_is_no_process_of_the_training(twinrun):
    (twinrun.folder / "train.py").write_text(
        "import multiprocessing, torch\ntorch.manual_seed(0)\ndata = torch.randn(8, 2)\n"
        "if __name__ == '__main__':\n"
        "    multiprocessing.set_start_method('forkserver')\n"
        "    multiprocessing.set_forkserver_preload(['train'])\n"
        "    model = torch.nn.Linear(2, 2)\n"
        "    for batch in torch.utils.data.DataLoader(data, 4, num_workers=1):\n"
        "        model(batch).sum().backward()\n"
    )
    done = twinrun("record", "-o", "s.h5", "--", PYTHON, "train.py")
    assert done.stdout.startswith("One run of 2 steps")
    assert twinrun.report("report", "s.h5")["runs"][0]["message"] is None


def test_a_libtorch_program_uses_the_probes_header(twinrun):
    options = ["--kernels", "shuffled", "--steps", 3, "-o", "s.h5"]
    twinrun("run", *options, "--", BIN / "libtorch-example", status=1)
    report = twinrun.report("report", "s.h5")
    assert (report["steps_compared"], report["first_difference"]["module"]) == (3, "upsample")
