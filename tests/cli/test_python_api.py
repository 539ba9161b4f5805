"""The Python API and the pytest plug-in, as the build tree has them."""

import html
import os
import pickle
import subprocess
import sys

import h5py
import numpy as np
import pytest
from conftest import BIN, PYTHON

PACKAGE = BIN.parent / "lib/twinrun/python/twinrun"
sys.path.append(str(PACKAGE.parent))

import twinrun as api  # noqa: E402

TRAIN = """
import os, sys, torch
if "seed" in sys.argv:
    torch.manual_seed(0)
model = torch.nn.Linear(8, 8)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for _ in range(3):
    out = model(torch.ones(2, 8))
    out = out / 3 if "divide" in sys.argv else out * (1 / float(os.environ["BY"]))
    out.square().sum().backward()
    optimizer.step()
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "train.py").write_text(TRAIN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    return tmp_path


def test_a_run_gives_its_diagnosis_as_an_object(project):
    report = api.run(f"BY=3 '{PYTHON}' train.py", steps=2, no_zoom=True, output="s.h5")
    assert not report
    assert (report.verdict, report["steps_compared"]) == ("diverged", 2)
    assert (report.first_difference.step, report.first_difference.change_at) == (0, "train.py:5")
    assert report.session == project / "s.h5"
    assert str(report).startswith("Diverged at step 0")


def test_in_a_notebook_the_runs_output_takes_one_line(project, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    api.record([PYTHON, "-c", "import torch; print('one\\ntwo'); torch.ones(2) + 1"])
    progress = capsys.readouterr().err
    assert "two" in progress
    assert "\n" not in progress


def test_a_run_that_fails_raises_with_its_last_words(project):
    with pytest.raises(api.TwinrunError, match="KeyError: 'BY'"):
        api.record([PYTHON, "train.py"])


def test_a_comparison_is_true_only_if_it_passes(project):
    (project / "a.log").write_text("step 1 loss 0.5 =x 1\nstep 2 loss 0.25 =x 2\n")
    (project / "-b.log").write_text("step 1 loss 0.5 =x 1\nstep 2 loss 0.25 =x 2\n")
    assert api.compare("a.log", "-b.log", series=["loss"])
    strict = api.compare("a.log", "-b.log", strict=True)
    assert (strict.verdict, bool(strict)) == ("identical", False)
    assert strict.not_observed
    with pytest.raises(api.TwinrunError, match=r"nowhere\.log"):
        api.compare("a.log", "nowhere.log")


def test_a_report_never_shows_what_has_replaced_its_session(project):
    for name, value in (("a", 0), ("b", 1), ("c", 0)):
        np.save(name, np.full(2, value))
    report = api.compare("a.npy", "b.npy", output="s.h5")
    assert api.Session(report).report.verdict == "diverged"
    assert api.compare("a.npy", "c.npy", output="s.h5")
    assert str(report).startswith("The checkpoints differ")
    with pytest.raises(api.TwinrunError, match="has been replaced"):
        report.export("report.md")


def test_a_check_fails_if_it_would_cover_less_than_was_asked(project):
    with pytest.raises(AssertionError, match="No shell runs this"):
        api.assert_repeats("cd src && python train.py")
    with pytest.raises(AssertionError, match="ended after 3 of the 4 steps"):
        api.assert_repeats([PYTHON, "train.py", "seed"], env={"BY": "3"}, steps=4)


def test_a_resume_is_checked_as_far_as_was_asked(project):
    (project / "resumes.py").write_text("""import os, sys, torch
weight = torch.ones(1, requires_grad=True)
optimizer = torch.optim.SGD([weight], 0.1, momentum=float(sys.argv[1]))
first, weight.data = torch.load("last.pt") if os.path.exists("last.pt") else (0, weight.data)
for step in range(first, 4):
    optimizer.zero_grad(), weight.square().backward(), optimizer.step()
    torch.save((step + 1, weight.data), "last.pt")
""")
    api.assert_resumes([PYTHON, "resumes.py", "0"], steps=4)
    with pytest.raises(AssertionError, match="optimizer's state was not restored"):
        api.assert_resumes([PYTHON, "resumes.py", "0.9"])


def test_a_session_gives_the_numbers_that_the_file_holds(session):
    opened = api.Session(session)
    losses, growth, layers = opened.losses(), opened.growth(), opened.distances("weights")
    with h5py.File(session) as file:
        name = file["runs/b/loss_names"].asstr()[0]
        np.testing.assert_array_equal(losses[f"b_{name}"], file["runs/b/losses"][name])
        stored = file["comparison/growth"]["weights"]["relative"]
        np.testing.assert_array_equal(growth["weights_relative"], stored)
        layer = str(layers["layer"][0])
        for run, tensor in opened.tensors(layer, "parameter", 1).items():
            np.testing.assert_array_equal(tensor, file[f"runs/{run}/tensors/{layer}/parameter/1"])
    assert losses["step"].tolist() == [0, 1, 2, 3, 4]
    assert losses["emulated"].all()
    assert set(layers["role"]) == {"parameter"}
    first = opened.tensors()
    assert (first["a"] != first["b"]).any()
    with pytest.raises(api.TwinrunError, match="no tensor of a layer 'nothing'"):
        opened.tensors("nothing")


@pytest.mark.parametrize("dtype", ["f2", "f8", "?", "i1", "u1", "i8"])
def test_a_tensor_keeps_its_type_and_shape(project, dtype):
    tensors = {"a": np.zeros((2, 1, 3), dtype), "b": np.arange(6).reshape(2, 1, 3).astype(dtype)}
    for name, tensor in tensors.items():
        np.savez(f"{name}.npz", **{"=w": tensor})
    opened = api.Session(api.compare("a.npz", "b.npz").session)
    assert opened.distances()["layer"].tolist() == ["=w"]
    for name, tensor in opened.tensors("=w").items():
        np.testing.assert_array_equal(tensor, tensors[name], strict=True)


def test_a_notebook_gets_the_page_with_names_as_text(project):
    for number, name in enumerate("ab"):
        (project / f"{name}.pt").write_bytes(pickle.dumps({'"><img src=x>': np.full(2, number)}))
    shown = api.compare("a.pt", "b.pt")._repr_html_()
    page = html.unescape(shown.split('srcdoc="')[1].split('"')[0])
    assert "The checkpoints differ" in page
    assert "<img src=x" not in shown + page


def test_a_training_that_turns_nan_fails_though_it_repeats(project):
    (project / "nan.py").write_text(
        "import torch\n(torch.zeros(1, requires_grad=True) / 0).backward()"
    )
    with pytest.raises(AssertionError, match=r"^A NaN arises at step 0"):
        api.assert_repeats([PYTHON, "nan.py"])


def test_the_plug_in_fails_with_the_diagnosis_and_keeps_the_session(project):
    (project / "packages").mkdir()
    (project / "packages/twinrun").symlink_to(PACKAGE)
    (project / "test_training.py").write_text(f"""
TRAIN = [{PYTHON!r}, "train.py"]
def test_seeded(assert_repeats):
    assert_repeats([*TRAIN, "seed"], env={{"BY": "3"}})
def test_unseeded(assert_repeats):
    saving = ["sh", "-c", 'echo weights > model; "$@"', "sh", *TRAIN]
    assert_repeats(saving, env={{"BY": "3"}}, no_zoom=True)
def test_rounding(assert_equivalent):
    assert_equivalent([*TRAIN, "seed", "divide"], ["BY=3", *TRAIN, "seed"], no_zoom=True)
def test_bug(assert_equivalent):
    assert_equivalent([*TRAIN, "seed", "divide"], ["BY=4", *TRAIN, "seed"], no_zoom=True)
""")
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-p",
            "twinrun.api.pytest_plugin",
            "--twinrun-sessions=kept",
        ],
        env=os.environ | {"PYTHONPATH": str(project / "packages")},
        capture_output=True,
        text=True,
    )
    assert "2 failed, 2 passed" in done.stdout
    assert "AssertionError: Diverged at step 0" in done.stdout
    sessions = sorted((project / "kept").iterdir())
    assert [session.name.split("-")[0] for session in sessions] == ["test_bug", "test_unseeded"]
    assert f"The session is {sessions[1]}." in done.stdout
    assert api.Session(sessions[0]).report.within_rounding is False
    for session in sessions:
        with h5py.File(session) as stored:
            assert "tensors" not in stored["runs/a"]
