import shutil

import h5py
import pytest

RUN = ["run", "interpolate", "-o", "s.h5"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "no display"),
        (["rnu"], "no command or file 'rnu'"),
        (["run", "interpolate"], "--output is required"),
        (["run", "resnet", "-o", "s.h5"], "no experiment 'resnet'"),
        ([*RUN, "--fast"], "'--fast'"),
        ([*RUN, "--kernels", "quick"], "no kernel mode 'quick'"),
        ([*RUN, "--kernels-b", "relu=atomic"], "'relu'"),
        ([*RUN, "--steps", "0"], "--steps must be"),
        ([*RUN, "--steps", "many"], "--steps takes a whole number"),
        ([*RUN, "--seed", "-1"], "--seed takes a whole number"),
        ([*RUN, "--budget", "lots"], "no budget"),
        ([*RUN, "--tensors", "some"], "auto, all, none"),
        ([*RUN, "--allow", "anything"], "rounding"),
        ([*RUN, "--set", "lr"], "NAME=VALUE"),
        ([*RUN, "--device", "cuda"], "no GPU"),
        (["run", "avgpool", "-o", "s.h5", "--device", "cuda"], "compares CPUs"),
        (["run", "maxunpool", "-o", "s.h5", "--set", "windows=x"], "overlapping or separate"),
        ([*RUN, "--data", "nowhere"], "not a folder"),
        ([*RUN, "--data", "."], "train-images-idx3"),
        (["run", "interpolate", "-o", "nowhere/s.h5"], "folder does not exist"),
        (["record", "interpolate", "-o", "a.h5", "--kernels-b", "stock"], "'--kernels-b'"),
        (["run", "-o", "s.h5"], "Name an experiment"),
        (["run", "-o", "s.h5", "--"], "Give the command"),
        (["run", "-o", "s.h5", "--", "train.py"], "put its Python in front"),
        ([*RUN, "--", "true"], "not both"),
        (["run", "-o", "s.h5", "--seed", "1", "--", "true"], "for built-in experiments"),
        (["run", "-o", "s.h5", "--steps", "0", "--", "true"], "--steps must be"),
        (["run", "-o", "s.h5", "--", "true"], "recorded nothing"),
        (["compare", ".", "s.h5"], "not a twinrun session"),
        (["report", "missing.h5"], "No such file"),
        (["report", "s.h5"], "not a twinrun session"),
        (["compare", "s.h5", "missing.h5"], "not a twinrun session"),
        (["export", "s.h5", "--plot", "pie", "-o", "p.png"], "no plot 'pie'"),
        (["export", "s.h5", "--plot", "loss", "-o", "p.gif"], ".png, .svg"),
        (["export", "s.h5", "--plot", "loss", "-o", "p.png"], "not a twinrun session"),
    ],
)
def test_bad_input_gets_one_sentence_and_loses_nothing(twinrun, session, arguments, words):
    earlier = session.read_bytes() if arguments[:1] in (["run"], ["record"]) else b"no session"
    (twinrun.folder / "s.h5").write_bytes(earlier)
    assert words in twinrun.refusal(*arguments)
    assert (twinrun.folder / "s.h5").read_bytes() == earlier


def zero_a_tensor(file):
    file["runs/b/tensors/block1.conv/output/2"][...] = 0


def zero_some_operands(file):
    for run in "ab":
        file[f"runs/{run}/trace/operands"][100:200] = file["runs/a/trace/operands"][:100]


def change_a_loss(file):
    file["runs/a/losses/total"][3] = 0


def change_the_verdict(file):
    report = file["comparison/report"]
    report[()] = report[()].replace(b"diverged", b"identical")


def call_a_layer_equal(file):
    file["comparison/layers/measure"][4, :] = 1


def drop_the_last_step(file):
    file["runs/a/trace/steps"].resize((4,))


def come_from_the_future(file):
    file.attrs["format_version"] = 4


def be_foreign(file):
    del file.attrs["format"]


def link_to_another_file(file):
    with h5py.File(file.filename + ".other", "w") as other:
        file.copy("runs/a", other, "a")
    del file["runs/a"]
    file["runs/a"] = h5py.ExternalLink(file.filename + ".other", "a")


def claim_a_huge_array(file):
    del file["runs/a/losses/total"]
    file.create_dataset("runs/a/losses/total", (2**40,), "f8", chunks=(16,))


def store_elsewhere(file):
    del file["runs/a/losses/total"]
    file.create_dataset("runs/a/losses/total", (5,), "f8", external=[(file.filename, 0, 40)])


def be_virtual(file):
    layout = h5py.VirtualLayout((5,), "f8")
    layout[:] = h5py.VirtualSource(file["runs/b/losses/total"])
    del file["runs/a/losses/total"]
    file.create_virtual_dataset("runs/a/losses/total", layout)


def need_a_filter(file):
    losses = file["runs/a/losses"].pop("total")[:]
    file.create_dataset("runs/a/losses/total", data=losses, compression="lzf")


def claim_a_huge_tensor(file):
    del file["runs/a/tensors/block0.conv/output/0"]
    file.create_dataset("runs/a/tensors/block0.conv/output/0", (2**20, 2**20), "f4", chunks=(1, 16))


def shrink_the_rows(file):
    del file["comparison/growth"]
    file["comparison/growth"] = [True] * 1000


@pytest.mark.parametrize(
    ("change", "command", "words"),
    [
        (zero_a_tensor, "compare", "output/2 does not match its checksum"),
        (call_a_layer_equal, "report", "distances do not match their checksum"),
        (zero_some_operands, "compare", "step 0 does not match its checksum"),
        (drop_the_last_step, "compare", "steps are missing"),
        (change_a_loss, "report", "is damaged"),
        (change_the_verdict, "report", "is damaged"),
        (come_from_the_future, "report", "format version 4"),
        (be_foreign, "report", "an HDF5 file, but not a twinrun session"),
        (link_to_another_file, "report", "runs/a cannot be read"),
        (claim_a_huge_array, "report", "larger than the file"),
        (claim_a_huge_tensor, "compare", "larger than the file"),
        (store_elsewhere, "report", "stored in another file"),
        (be_virtual, "report", "stored in another file"),
        (need_a_filter, "report", "is filtered"),
        (shrink_the_rows, "report", "the wrong type"),
    ],
)
def test_a_changed_session_is_refused(twinrun, session, change, command, words):
    with h5py.File(shutil.copy(session, twinrun.folder), "r+") as file:
        change(file)
    assert words in twinrun.refusal(command, "s.h5")
