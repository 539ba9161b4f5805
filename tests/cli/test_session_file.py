import csv
import json
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest

DOCS = Path(__file__).parents[2] / "docs"


def test_losses_are_plain_arrays_and_tensors_have_their_shape_and_dtype(session):
    with h5py.File(session) as file:
        assert (file.attrs["format"], file.attrs["format_version"]) == (b"twinrun session", 3)
        assert file.attrs["emulated"]
        run = file["runs/a"]
        losses = {name: values[:].astype("f4") for name, values in run["losses"].items()}
        assert losses["total"].shape == (5,)
        assert np.array_equal(losses["total"], losses["cross_entropy"] + losses["dice"])
        assert dict(run["settings"].asstr()[:])["kernels"] == "shuffled"

        assert sorted(run["tensors/head.upsample/output"]) == ["0", "1", "2", "4"]
        for path, shape, dtype in [
            ("head.upsample/output_gradient/0", (1, 4, 64, 64), "float32"),
            ("block1.conv.weight/gradient/4", (32, 32, 3, 3), "float32"),
            ("block1.conv.weight.momentum_buffer/optimizer_state/1", (32, 32, 3, 3), "float32"),
            ("block1.norm.num_batches_tracked/buffer/2", (), "int64"),
        ]:
            assert (run["tensors"][path].shape, run["tensors"][path].dtype) == (shape, dtype)
        assert json.loads(file["comparison/report"][()])["verdict"] == "diverged"


def test_equal_tensors_are_stored_once(session):
    with h5py.File(session) as file:
        a, b = (file[f"runs/{run}/tensors/block0.conv"] for run in "ab")
        assert a["output/0"] == b["output/0"]
        assert a["output_gradient/0"] != b["output_gradient/0"]


def test_stored_distances_are_those_of_the_stored_tensors(session):
    with h5py.File(session) as file:
        layers = file["comparison/layers"]
        measure = h5py.check_enum_dtype(layers["measure"].dtype)
        assert set(layers["measure"][3]) <= {
            measure["equal"],
            measure["estimated"],
            measure["exact"],
        }
        assert measure["estimated"] in layers["measure"][3]
        checked = 0
        for column, key in enumerate(
            zip(layers["name"].asstr(), layers["role"].asstr(), strict=True)
        ):
            if key[1] != "loss":
                a, b = (file[f"runs/{run}/tensors/{key[0]}/{key[1]}/4"][()] for run in "ab")
                distance = np.linalg.norm(np.ravel(a).astype("f8") - np.ravel(b))
                assert layers["absolute"][4, column] == pytest.approx(distance, rel=1e-6, abs=0)
                assert layers["measure"][4, column] == measure["exact" if distance else "equal"]
                checked += distance > 0
        assert checked > 50


def test_the_documented_example_runs(session, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (DOCS / "file-format.md").read_text(), re.S)
    monkeypatch.chdir(session.parent)
    exec(example, {})
    assert "diverged" in capsys.readouterr().out


def test_h5dump_prints_the_losses(session):
    dump = subprocess.run(
        ["h5dump", "-d", "/runs/b/losses/total", session], capture_output=True, text=True
    )
    assert "H5T_IEEE_F64LE" in dump.stdout


def test_a_session_holds_no_secrets_from_the_environment(twinrun):
    twinrun(
        "record",
        "interpolate",
        "--steps",
        1,
        "-o",
        "a.h5",
        API_TOKEN="hunter2",
        MKL_DYNAMIC="FALSE",
    )
    content = (twinrun.folder / "a.h5").read_bytes()
    assert b"MKL_DYNAMIC" in content
    assert b"hunter2" not in content


def test_csv_holds_the_exact_losses(twinrun, session):
    twinrun("export", session, "--plot", "loss", "-o", "loss.CSV")
    with (twinrun.folder / "loss.CSV").open() as text, h5py.File(session) as file:
        rows = list(csv.DictReader(text))
        assert [float(row["b_total"]) for row in rows] == list(file["runs/b/losses/total"])
    assert {row["emulated"] for row in rows} == {"true"}


def rows_of(path):
    with path.open() as text:
        return list(csv.DictReader(text))


def test_csv_of_a_tensor_holds_the_guilty_ops_result(twinrun, session):
    twinrun("export", session, "--plot", "tensor", "-o", "t.csv")
    rows = rows_of(twinrun.folder / "t.csv")
    with h5py.File(session) as file:
        a, b = (file[f"runs/{run}/tensors/head.classify/output_gradient/0"][...] for run in "ab")
    assert [a.dtype.type(row["b"]) for row in rows] == list(b.ravel())
    ulps = abs(a.view("i4").astype("i8") - b.view("i4")).ravel()
    assert [float(row["ulps"]) for row in rows] == list(ulps)


def test_csv_of_the_layers_holds_the_chosen_view_and_steps(twinrun, session):
    options = ["--view", "weights", "--range", "1:2"]
    twinrun("export", session, "--plot", "layers", *options, "-o", "l.csv")
    rows = rows_of(twinrun.folder / "l.csv")
    assert {(row["step"], row["role"]) for row in rows} == {("1", "parameter"), ("2", "parameter")}


def test_collisions_are_where_the_unpooled_values_differ(twinrun):
    twinrun("run", "maxunpool", "--steps", 1, "-o", "s.h5", status=1)
    twinrun("export", "s.h5", "--plot", "tensor", "-o", "t.csv")
    rows = rows_of(twinrun.folder / "t.csv")
    contested = twinrun.report("report", "s.h5")["first_difference"]["contested_cells"]
    assert sum(row["collides"] == "true" for row in rows) == contested
    assert {row["collides"] for row in rows if row["differs"] == "true"} == {"true"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--plot", "tensor", "--step", 3], "Step 2 has it"),
        (["--plot", "tensor", "--layer", "nope"], "no tensor of a layer 'nope'"),
        (["--plot", "tensor", "--plane", 4], "has 4 planes"),
        (["--plot", "loss", "--range", "5:"], "ends before step 5"),
        (["--plot", "loss", "--size", "10x10"], "at least 320x240"),
        (["--plot", "growth", "--with", "gone.h5"], "gone.h5"),
        (["--plot", "loss", "--layer", "stem"], "--layer does nothing for --plot loss"),
    ],
)
def test_an_export_of_what_is_not_there_is_refused(twinrun, session, options, words):
    assert words in twinrun.refusal("export", session, *options, "-o", "p.png")


@pytest.mark.parametrize(
    ("plot", "labels"),
    [
        ("loss", ["Step", "run A", "first difference: step 0"]),
        ("growth", ["Step", "weights", "first difference: step 0"]),
        ("layers", ["Step", "Layer", "equal"]),
        ("tensor", ["dim 3", "Run B", "ULPs apart"]),
        ("summary", ["Diverged", "Divergence", "threads"]),
    ],
)
def test_pictures_need_no_display_and_carry_the_emulation_mark(twinrun, session, plot, labels):
    for suffix in ("png", "pdf", "svg"):
        assert twinrun("export", session, "--plot", plot, "-o", f"p.{suffix}").stderr == ""
    assert (twinrun.folder / "p.png").read_bytes().startswith(b"\x89PNG")
    assert (twinrun.folder / "p.pdf").read_bytes().startswith(b"%PDF")
    words = " ".join(ElementTree.parse(twinrun.folder / "p.svg").getroot().itertext())
    for expected in (*labels, "Emulated"):
        assert expected in words


def test_doctor_says_what_works_and_why_there_is_no_gpu(twinrun):
    text = twinrun("doctor").stdout
    assert re.search(r"^PyTorch: 2\.\d+", text, re.M)
    assert re.search(r"^GPU: none \(.+\)$", text, re.M)
    assert "aten::upsample_bilinear2d_backward" in text
    assert "windows=overlapping|separate" in text
