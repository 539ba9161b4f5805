"""What recording and `exec` cost a GPU, and what a session says of it."""

import json
import re

import h5py
import pytest
from conftest import BIN
from gpu_support import PYTHON, command, run


def recorded_cost(twinrun, work):
    printed = twinrun("record", "-o", "a.h5", *command("costs.py", work)).stderr
    return json.loads(re.search("{.*}", printed)[0])


def test_a_channels_last_output_is_read_once_in_coalesced_vectors_with_one_launch_an_op(twinrun):
    cost = recorded_cost(twinrun, "one_output_used_often")
    assert cost["bytes_in_vectors"] == cost["bytes_coalesced"] == cost["bytes"]
    assert (cost["own_launches"], cost["pytorch_ops"], cost["waits"]) == (11, 11, 0)


def test_counting_contested_cells_does_not_wait(twinrun):
    assert recorded_cost(twinrun, "overwriting")["waits"] == 0


def test_exec_neither_waits_nor_uploads_twice_and_can_be_captured(twinrun):
    done = twinrun("exec", "--kernels", "deterministic", *command("costs.py", "switchable_ops"))
    cost = json.loads(done.stdout)
    assert cost["own_launches"] >= 9
    assert (cost["waits"], cost["uploads"], cost["replay_is_equal"]) == (0, 0, True)
    assert cost["replay_uploads"] == 0


def test_an_index_out_of_range_fails_the_next_wait(twinrun):
    words = command("costs.py", "index_out_of_range")
    assert "device-side assert" in twinrun("exec", "--kernels", "atomic", *words, status=1).stderr


def test_cudnns_benchmark_is_named_and_its_switch_cures_it(twinrun):
    def compare(kernels):
        for seed in "01":  # The simulated cuDNN picks its algorithm by the seed.
            options = [
                "--kernels",
                kernels,
                "-o",
                f"{seed}.h5",
                *command("origins.py", "benchmark"),
            ]
            twinrun("record", *options, TWINRUN_SIMULATED_SEED=seed)
        return twinrun.report("compare", "0.h5", "1.h5")

    first = compare("stock")["first_difference"]
    assert (first["op"], first["cause"]) == ("aten::convolution", "environment")
    assert "cudnn.benchmark" in first["evidence"]
    assert compare("convolution=deterministic")["verdict"] == "identical"


def test_fix_takes_attention_away_from_cudnn(twinrun):
    options = ["--json", "--repeats", 2, "--steps", 1, *command("origins.py", "attention")]
    report = json.loads(twinrun("fix", *options).stdout)
    assert list(report["kernels"]) == ["aten::_scaled_dot_product_cudnn_attention_backward"]
    assert (report["fixed"], report["not_observed"]) == (True, [])


def test_the_set_up_has_the_libraries_and_the_precision_and_names_the_gpu_as_simulated(twinrun):
    (twinrun.folder / "train.py").write_text(
        "import sys, torch\ntorch.backends.cudnn.conv.fp32_precision = sys.argv[1]\n"
        "torch.backends.cuda.enable_flash_sdp(sys.argv[1] == 'tf32')\ntorch.ones(3).cuda() * 2"
    )
    for precision, algorithm in (("ieee", "Ring"), ("tf32", "Tree")):
        words = ["-o", f"{precision}.h5", "--", PYTHON, "train.py", precision]
        twinrun("record", *words, NCCL_ALGO=algorithm)
    report = twinrun.report("compare", "ieee.h5", "tf32.h5", "-o", "s.h5")
    differing = {each["name"] for each in report["environment_differences"]}
    assert differing == {"command", "cudnn.allow_tf32", "attention backends", "NCCL_ALGO"}
    assert "The GPU was simulated." in twinrun("report", "s.h5").stdout
    twinrun("export", "s.h5", "--plot", "summary", "-o", "setup.csv")
    rows = dict(
        line.split(",")[:2] for line in (twinrun.folder / "setup.csv").read_text().splitlines()
    )
    assert rows["gpu"] == "Simulated GPU (sm_90)"
    assert all(
        re.search(r"\d", rows[name]) for name in ("driver", "cuda", "cublas", "cudnn", "nccl")
    )


@pytest.mark.parametrize("allocation", ["empty_like", "zeros_like"])
def test_what_a_kernel_outside_the_dispatcher_writes_is_seen_and_not_taken_for_junk(
    twinrun, allocation
):
    for twin in "01":
        twinrun("record", "-o", f"{twin}.h5", *command("raw_kernel.py", allocation), TWIN=twin)
    report = twinrun.report("compare", "0.h5", "1.h5")
    assert report["first_difference"]["step"] == 2
    assert "uninitialized-memory" not in [each["cause"] for each in report["origins"]]
    if allocation == "empty_like":
        assert "filled outside PyTorch's dispatcher" in report["not_observed"][0]


def test_a_graph_keeps_the_loss_and_the_layers_of_each_replay(twinrun):
    twinrun("run", "-o", "s.h5", *command("origins.py", "seeded_between_replays"), TWIN="1")
    with h5py.File(twinrun.folder / "s.h5") as file:
        losses = file["runs/a/losses/loss"][:]
        assert "4" in file["runs/a/tensors/weight/parameter"]
    assert len(set(losses)) == len(losses) == 5


def test_a_graph_that_cannot_be_followed_is_refused(twinrun):
    (twinrun.folder / "train.py").write_text(
        "import torch\nx, graph = torch.ones(3).cuda(), torch._C._CUDAGraph()\n"
        "with torch.cuda.stream(torch.cuda.Stream()):\n"
        "    graph.capture_begin(None, 'global')\n    x * 2"
    )
    done = twinrun("run", "-o", "s.h5", "--", PYTHON, "train.py", status=2)
    assert "whose replays twinrun cannot follow" in done.stderr


def test_a_libtorch_program_tells_the_probe_of_its_graph(twinrun):
    twinrun("run", "--kernels", "atomic", "-o", "s.h5", "--", BIN / "libtorch-graph", status=1)
    report = twinrun.report("report", "s.h5")
    first = report["first_difference"]
    assert (report["steps_compared"], first["step"], first["module"]) == (3, 0, "upsample")


def test_a_card_without_kernels_is_read_by_copying_and_never_identical_unread(twinrun):
    twinrun.env["TWINRUN_SIMULATED_ARCHITECTURE"] = "61"
    options = ["--kernels", "shuffled", "-o", "s.h5", *command("origins.py", "upsampling")]
    done = twinrun("run", "--json", "--steps", 1, *options, status=1)
    report = json.loads(done.stdout)
    assert report["first_difference"]["op"] == "aten::upsample_bilinear2d_backward"
    assert "by copying each to the host" in report["not_observed"][0]
    assert "runs PyTorch's own kernel, because" in done.stderr
    assert "compute capability" in twinrun.refusal(
        "run", "blurpool", "--device", "cuda", "-o", "t.h5"
    )


@pytest.mark.parametrize(("architecture", "is_machine_code"), [("86", True), ("990", False)])
def test_kernels_are_compiled_for_the_card_once_and_again_if_their_file_is_damaged(
    tmp_path, architecture, is_machine_code
):
    def files_after_a_run():
        words = BIN / "twinrun-train", "interpolate", "--steps", "1", "--device", "cuda"
        variables = {
            "XDG_CACHE_HOME": str(tmp_path),
            "TWINRUN_SIMULATED_ARCHITECTURE": architecture,
        }
        done = run(*words, **variables)
        assert done.returncode == 0, done.stderr
        return {path: path.stat().st_ino for path in (tmp_path / "twinrun/kernels").iterdir()}

    first = files_after_a_run()
    damaged, *others = first
    code = damaged.read_bytes()
    assert (b"\x7fELF" in code) == is_machine_code
    damaged.write_bytes(code[:-100])
    second = files_after_a_run()
    assert damaged.read_bytes() == code
    assert others
    assert all(second[path] == first[path] for path in others)


COMPILED_ATTENTION = """
import torch
parts = [torch.ones(1, 1, 8, 64, device="cuda").bfloat16().requires_grad_() for _ in "qkv"]
attend = torch.compile(lambda *parts: torch.nn.functional.scaled_dot_product_attention(*parts))
attend(*parts).sum().backward()
print(torch._dynamo.utils.counters["aot_autograd"]["autograd_cache_hit"])
"""


def test_the_cure_for_attention_shares_no_compiled_graph_with_ordinary_runs(twinrun):
    (twinrun.folder / "train.py").write_text(COMPILED_ATTENTION)
    twinrun.env["TORCHINDUCTOR_CACHE_DIR"] = str(twinrun.folder / "cache")
    stock, cured, again = (
        twinrun("exec", "--kernels", kernels, "--", PYTHON, "train.py")
        for kernels in ("stock", "deterministic", "stock")
    )
    assert [each.stdout for each in (stock, cured, again)] == ["0\n", "0\n", "1\n"]
    assert "no deterministic kernel" not in cured.stderr


def test_the_probe_takes_none_of_pytorchs_memory_for_a_stream(twinrun):
    (twinrun.folder / "train.py").write_text(
        "import torch\nwith torch.cuda.stream(torch.cuda.Stream()):\n"
        "    torch.ones(3, device='cuda') * 2\nprint(torch.cuda.memory_reserved() >> 20, 'MiB')"
    )
    assert "| 2 MiB" in twinrun("record", "-o", "a.h5", "--", PYTHON, "train.py").stderr
