"""An output replaces an earlier session or export, and no other file."""

import shutil

import h5py
import pytest

LOG = "step,loss\n0,1.5\n1,1.25\n"
EXPORTS = {"png": "loss", "svg": "loss", "pdf": "loss", "csv": "loss", "safetensors": "tensor"}
EXPORTS |= {"html": "summary", "md": "summary"}


def test_a_session_does_not_replace_a_script_a_data_set_or_a_log(twinrun):
    (twinrun.folder / "train.py").write_text("print('mine')\n")
    with h5py.File(twinrun.folder / "data.h5", "w") as data:
        data["images"] = [1, 2, 3]
    for name in ("a.csv", "b.csv", "older.csv"):
        (twinrun.folder / name).write_text(LOG)
    for name in ("train.py", "data.h5", "older.csv"):
        before = (twinrun.folder / name).read_bytes()
        for words in (["run", "-o", name, "--", "true"], ["fix", "-o", name, "--", "true"]):
            assert f"would replace {name}, which is no session" in twinrun.refusal(*words)
        assert "would replace" in twinrun.refusal("compare", "a.csv", "b.csv", "-o", name)
        assert (twinrun.folder / name).read_bytes() == before


def test_an_empty_file_and_an_earlier_session_are_replaced(twinrun, session):
    for name in ("a.csv", "b.csv"):
        (twinrun.folder / name).write_text(LOG)
    (twinrun.folder / "empty").touch()
    shutil.copy(session, twinrun.folder / "earlier")
    for name in ("empty", "earlier"):
        twinrun("compare", "a.csv", "b.csv", "-o", name)
        assert twinrun.report("report", name)["kind"] == "log"


@pytest.mark.parametrize("extension", EXPORTS)
def test_an_export_replaces_only_an_export(twinrun, session, extension):
    file = twinrun.folder / f"file.{extension}"
    words = ["export", session, "--plot", EXPORTS[extension], "-o", file.name]
    twinrun(*words)
    twinrun(*words)
    # Notes into which a report was pasted are the user's own.
    mine = LOG.encode() + file.read_bytes()
    file.write_bytes(mine)
    assert "would replace" in twinrun.refusal(*words)
    assert file.read_bytes() == mine


def test_a_folder_of_the_users_is_not_taken_for_the_runs_files(twinrun):
    (twinrun.folder / "s.files").mkdir()
    (twinrun.folder / "s.files/a").touch()
    assert "which twinrun did not make" in twinrun.refusal("run", "-o", "s.h5", "--", "true")
