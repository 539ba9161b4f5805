"""What `torch.save` really writes, in this PyTorch."""

import subprocess

import pytest
from conftest import Twinrun
from script_support import PROGRAMS, PYTHON

MOMENT = "optimizer.state.4.exp_avg_sq"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    twinrun = Twinrun(tmp_path_factory.mktemp("checkpoints"))
    program = [PYTHON, PROGRAMS / "checkpoints.py"]
    subprocess.run(program, cwd=twinrun.folder, env=twinrun.env, check=True)
    return twinrun


def compared(saved, name):
    return saved.report("compare", f"{name}-a.pt", f"{name}-b.pt")


@pytest.mark.parametrize("name", ["same", "views", "outside-view", "distributed-order", "meta"])
def test_equal_values_are_identical_however_they_are_stored(saved, name):
    report = compared(saved, name)
    assert (report["verdict"], report["not_observed"]) == ("identical", [])


@pytest.mark.parametrize("name", ["moment", "old-format", "protocol-5", "plain-pickle"])
def test_one_bit_of_one_moment_is_named_in_every_format(saved, name):
    report = compared(saved, name)
    assert report["first_difference"]["module"] == MOMENT
    assert [layer["name"] for layer in report["layers"] if layer["measure"] != "equal"] == [MOMENT]
    assert saved.report("compare", f"{name}-a.pt", "same-a.pt")["verdict"] == "identical"


@pytest.mark.parametrize(
    ("name", "place", "evidence"),
    [
        ("epoch", "epoch", "it is 3 in A and -4 in B"),
        ("text", "name", 'it is "first" in A and "second" in B'),
        ("set", "tags.y", "only file A has it"),
        ("numpy-scalar", "best", "it is 0.25 in A and 0.5 in B"),
        ("big-integer", "counts.seen", ""),
        ("milestone", "scheduler.milestones.5", "it is 1 in A and 2 in B"),
        ("rate", "optimizer.param_groups.0.lr", "it is 0.001 in A and 0.002 in B"),
        ("torch-rng", "rng.torch", "its values differ"),
        ("python-rng", "rng.python.1", "its values differ"),
        ("numpy-rng", "rng.numpy.1", "its values differ"),
        ("numpy-generator", "rng.generator", ""),
        ("whole-model", "3.weight", "its values differ"),
        ("inside-view", "row", "its values differ"),
        ("alone", "array", "its values differ"),
        ("conjugate", "z", "conjugated"),
        ("distributed", "w", "its values differ"),
        ("distributed-names", "v", "its values differ"),
        ("numpy-keys", "cat", "only file A has it"),
        ("nested-keys", "((1, 2), 3)", "only file A has it"),
        ("other-keys", "freeze", "only file A has it"),
        ("empty-set", "a", "only file A has it"),
        ("long-list", "history", "its values differ"),
        ("tensor-attribute", "w.scale", "it is 0.5 in A and 2 in B"),
        ("parameter-attribute", "w.scale", "it is 0.5 in A and 2 in B"),
        ("tied", "2.weight", "its values differ"),
        ("sparse", "w", "its values differ"),
        ("object", "args.rate", "it is 1 in A and 2 in B"),
        ("only-object", "args.rate", "it is 1 in A and 2 in B"),
        ("date", "day", '"2020-01-01" in A'),
    ],
)
def test_a_difference_is_found_in_each_kind_of_value(saved, name, place, evidence):
    first = compared(saved, name)["first_difference"]
    assert first["module"].startswith(place)
    assert evidence in first["evidence"]


@pytest.mark.parametrize(("name", "key"), [("path", "out"), ("time", "wall_time")])
def test_where_and_when_it_was_written_is_listed_and_fails_strict(saved, name, key):
    files = f"{name}-a.pt", f"{name}-b.pt"
    sentence = f"{key} was not compared (it differs only in where or when it was written)."
    assert compared(saved, name)["not_observed"] == [sentence]
    headline = saved("compare", *files, "--strict", "-o", "s.h5", status=2).stdout.splitlines()[0]
    assert headline.endswith("; 1 more was not compared.")
    assert saved.report("compare", "s.h5")["not_observed"] == [sentence]


OTHER_FORMS = """
import torch, torch.distributed.checkpoint as dcp
form = dcp.filesystem.SerializationFormat.SAFETENSORS
for side in range(2):
    state = {"epoch": 3, "v": torch.ones(5), "w": torch.full((4, 4), float(side))}
    writer = dcp.FileSystemWriter(f"safetensors{side}", serialization_format=form)
    dcp.save(state, storage_writer=writer)
    dcp.save(state, checkpoint_id=f"by-rank{side}", use_collectives=False)
"""


@pytest.mark.cpu_only
@pytest.mark.needs_library
def test_distributed_checkpoints_may_hold_safetensors_or_have_metadata_for_each_rank(twinrun):
    subprocess.run([PYTHON, "-c", OTHER_FORMS], cwd=twinrun.folder, env=twinrun.env, check=True)
    assert twinrun.report("compare", "safetensors0", "by-rank0")["verdict"] == "identical"
    assert (
        twinrun.report("compare", "safetensors0", "by-rank1")["first_difference"]["module"] == "w"
    )


def test_a_flipped_bit_in_a_large_tensor_is_damage_and_no_difference(twinrun):
    saving = "import torch; torch.save({'w': torch.ones(200_000)}, 'whole.pt')"
    subprocess.run([PYTHON, "-c", saving], cwd=twinrun.folder, env=twinrun.env, check=True)
    damaged = bytearray((twinrun.folder / "whole.pt").read_bytes())
    damaged[400_000] ^= 1
    (twinrun.folder / "damaged.pt").write_bytes(damaged)
    assert "its checksum is wrong" in twinrun.refusal("compare", "whole.pt", "damaged.pt")
