"""Folders and shards of checkpoints, and checkpoints that are larger than the memory they get."""

import json
import os
import pickle
import shutil

import numpy as np
import pytest

WEIGHTS = {name: np.arange(4, dtype="f4") + ord(name) for name in "abc"}


def write_header(file, shapes):
    header, offset = {}, 0
    for name, shape in shapes.items():
        end = offset + 4 * int(np.prod(shape))
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [offset, end]}
        offset = end
    text = json.dumps(header).encode()
    file.write(len(text).to_bytes(8, "little") + text)
    return offset


def write_safetensors(path, tensors):
    with path.open("wb") as file:
        write_header(file, {name: tensor.shape for name, tensor in tensors.items()})
        file.writelines(tensor.tobytes() for tensor in tensors.values())


def write_history(folder, last_loss=0.5, seconds=9.25):
    history = [{"step": 1, "loss": 0.75}, {"step": 2, "loss": last_loss}]
    history.append({"step": 2, "train_runtime": seconds})
    (folder / "trainer_state.json").write_text(json.dumps({"log_history": history}))


def cut_into_shards(folder, *groups):
    (folder / "model.safetensors").unlink()
    places = {}
    for number, names in enumerate(groups, 1):
        shard = f"model-{number:05}-of-{len(groups):05}.safetensors"
        write_safetensors(folder / shard, {name: WEIGHTS[name] for name in names})
        places |= dict.fromkeys(names, shard)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))


@pytest.fixture
def b(twinrun):
    """The second of two folders, which differ only in the time that training took."""
    a = twinrun.folder / "a"
    a.mkdir()
    write_safetensors(a / "model.safetensors", WEIGHTS)
    (a / "optimizer.pt").write_bytes(pickle.dumps({"state": {0: {"exp_avg": np.ones(2)}}}))
    (a / "config.json").write_text('{"activation": "gelu", "aux_loss": 0.01}')
    write_history(a)
    write_history(shutil.copytree(a, twinrun.folder / "b"), seconds=11.5)
    return twinrun.folder / "b"


def first_difference(twinrun, *files):
    return twinrun.report("compare", *(files or "ab"))["first_difference"]["module"]


def test_equal_folders_are_identical_in_their_logs_and_their_tensors(twinrun, b):
    report = twinrun.report("compare", "a", "b", "-o", "s.h5")
    assert (report["verdict"], report["kind"]) == ("identical", "log")
    assert report["logs"]["checkpoints"]["tensors_compared"] == 5
    assert "Of 4 tensors: 4 equal" in twinrun("report", "s.h5").stdout


def test_other_weights_differ_though_the_logs_are_equal(twinrun, b):
    write_safetensors(b / "model.safetensors", WEIGHTS | {"b": -WEIGHTS["b"]})
    assert first_difference(twinrun) == "b"
    only_logs = twinrun.report("compare", "a", "b", "--series", "loss")
    assert "The checkpoints in a were not compared" in " ".join(only_logs["not_observed"])


def test_logs_that_differ_give_the_step_and_the_checkpoints_the_tensor(twinrun, b):
    write_safetensors(b / "model.safetensors", WEIGHTS | {"c": -WEIGHTS["c"]})
    write_history(b, last_loss=0.25)
    assert twinrun.report("compare", "a", "b")["first_loss_difference"]["step"] == 2
    assert "differ too, first in c." in twinrun("compare", "a", "b", status=1).stdout


def test_every_other_file_is_compared(twinrun, b):
    (b / "config.json").write_text('{"activation": "relu", "aux_loss": 0.01}')
    assert twinrun("compare", "a", "b", status=1).stdout.startswith(
        "All tensors are equal, but the checkpoints differ, first in config.json"
    )
    (b / "optimizer.pt").write_bytes(pickle.dumps({"state": {0: {"exp_avg": np.zeros(2)}}}))
    assert first_difference(twinrun) == "optimizer.pt/state.0.exp_avg"


def test_any_missing_file_is_a_difference(twinrun, b):
    (b / "job-17.out").write_text("done")
    assert first_difference(twinrun) == "job-17.out"
    (b / "optimizer.pt").unlink()
    assert first_difference(twinrun) == "optimizer.pt/state.0.exp_avg"


def test_a_linked_folder_of_checkpoints_is_entered_and_a_hidden_one_listed(twinrun, b):
    for number, folder in enumerate((twinrun.folder / "a", b)):
        (folder / ".hydra").mkdir()
        (folder / "up").symlink_to(folder)
        (scratch := twinrun.folder / f"scratch{number}").mkdir()
        np.save(scratch / "w.npy", np.full(2, number))
        (folder / "saved").symlink_to(scratch)
    report = twinrun.report("compare", "a", "b")
    assert report["first_difference"]["module"] == "saved/w.npy/array"
    assert {sentence.split()[0] for sentence in report["not_observed"]} >= {".hydra", "up"}


def test_a_damaged_checkpoint_in_a_folder_is_compared_by_its_bytes(twinrun, b):
    for folder, content in ((twinrun.folder / "a", b"x"), (b, b"y")):
        (folder / "last.pt").write_bytes(content)
    report = twinrun.report("compare", "a", "b")
    assert report["first_difference"]["module"] == "last.pt"
    assert "a/last.pt does not start like" in report["not_observed"][0]


def test_shards_are_one_checkpoint_however_they_are_cut(twinrun, b):
    cut_into_shards(b, "ca", "b")
    index = "b/model.safetensors.index.json"
    assert twinrun.report("compare", "a/model.safetensors", index)["tensors_compared"] == 3
    assert twinrun.report("compare", "a", "b")["verdict"] == "identical"
    (twinrun.folder / index).unlink()
    assert twinrun.report("compare", "a", "b")["verdict"] == "identical"
    write_safetensors(b / "model-00002-of-00002.safetensors", {"b": WEIGHTS["a"]})
    assert first_difference(twinrun) == "b"


def test_what_both_lack_of_their_shards_is_not_equal(twinrun, b):
    for folder in (twinrun.folder / "a", b):
        cut_into_shards(folder, "a", "b", "c")
        write_safetensors(folder / "model-00002-of-00003.safetensors", {})
    assert "lacks b, which its index puts there" in twinrun.refusal("compare", "a", "b")
    for name in ("model-00002-of-00003.safetensors", "model.safetensors.index.json"):
        for folder in (twinrun.folder / "a", b):
            (folder / name).unlink()
        assert "00002-of-00003.safetensors is missing" in twinrun.refusal("compare", "a", "b")


def test_large_tensors_are_streamed_and_their_distance_estimated(twinrun):
    for name, last in (("a", 3), ("b", 5)):
        with (twinrun.folder / f"{name}.safetensors").open("wb") as file:
            # The zeros are a hole in the file, and take no room on the disk.
            file.seek(write_header(file, {"w": [1 << 14, 1 << 13]}) - 4, os.SEEK_CUR)
            file.write(np.float32(last).tobytes())
    process = twinrun.start("compare", "a.safetensors", "b.safetensors", "--json")
    (layer,) = json.load(process.stdout)["layers"]
    assert (layer["measure"], layer["absolute"], layer["relative"]) == ("estimated", 2, 0.4)
    peak_kibibytes = os.wait4(process.pid, 0)[2].ru_maxrss
    assert peak_kibibytes < 400 << 10
