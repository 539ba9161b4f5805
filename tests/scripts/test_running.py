"""How a user's command is started, ended and given up on."""

import json
import signal
import time

import pytest
from conftest import is_running
from script_support import PROGRAMS, PYTHON, command, commented_lines, free_port

FOREVER = """
import torch
torch.manual_seed(0)
model = torch.nn.Linear(2, 2)
def turn():
    model(torch.ones(2))
"""


def script(twinrun, text):
    (twinrun.folder / "train.py").write_text(FOREVER + text)
    return ["-o", "s.h5", "--json", "--", PYTHON, "train.py"]


def test_runs_take_turns_and_steps_ends_them_through_their_own_clean_up(twinrun, common_folder):
    text = """
import os
os.chdir(os.environ["COMMON_FOLDER"])
os.mkdir("busy")
try:
    while True:
        turn()
finally:
    os.rmdir("busy")
    raise RuntimeError("not ready to end")
"""
    report = json.loads(twinrun("run", "--steps", 4, *script(twinrun, text)).stdout)
    assert (report["verdict"], report["steps_compared"], report["interrupted"]) == (
        "identical",
        4,
        False,
    )
    assert "was not reached" in report["not_observed"][0]


def test_parallel_runs_meet(twinrun, common_folder):
    text = """
import glob, os, time
os.chdir(os.environ["COMMON_FOLDER"])
open(f"here{os.getpid()}", "w").close()
while len(glob.glob("here*")) < 2:
    time.sleep(0.01)
turn()
"""
    assert (
        json.loads(twinrun("run", "--parallel", *script(twinrun, text)).stdout)["steps_compared"]
        == 1
    )


def test_a_crash_in_the_second_run_alone_is_trouble_with_its_last_output(twinrun, common_folder):
    text = f"turn(), turn(), turn()\nimport os\nos.mkdir('{common_folder}/only_once')"
    report = json.loads(twinrun("run", *script(twinrun, text), status=2).stdout)
    assert report["verdict"] == "inconclusive"
    assert "FileExistsError" in report["runs"][1]["message"]


def test_a_script_that_never_loads_the_probe_is_trouble(twinrun):
    done = twinrun(
        "run", "-o", "s.h5", "--", PYTHON, "-I", "-c", FOREVER + "turn(); print('bye')", status=2
    )
    assert "never loaded the probe" in done.stderr
    assert done.stderr.endswith("bye\n")
    assert not list(twinrun.folder.iterdir())


@pytest.mark.real_start
def test_the_process_that_trains_is_recorded_and_others_are_mentioned(twinrun):
    script(
        twinrun,
        "import sys\nfor _ in range(3): turn()\n"
        "if sys.argv[1:]: model(torch.ones(2)).sum().backward()",
    )
    both = f"'{PYTHON}' train.py && '{PYTHON}' train.py really"
    twinrun("record", "-o", "a.h5", "--", "sh", "-c", both)
    run = json.loads(twinrun("report", "a.h5", "--json").stdout)["runs"][0]
    assert run["steps"] == 4
    assert "1 more of its processes" in run["message"]


def test_training_in_a_forked_child_is_trouble(twinrun):
    text = """
import os
if os.fork() == 0:
    torch.optim.SGD(model.parameters()).step()
    os._exit(0)
os.wait()
"""
    assert "forked process" in twinrun("run", *script(twinrun, text), status=2).stderr


@pytest.mark.real_start
def test_ctrl_c_keeps_the_steps_and_leaves_no_process(twinrun, common_folder):
    text = """
import os, pathlib, subprocess, time
turn(), turn(), turn()
helper = subprocess.Popen(["sleep", "600"], start_new_session=True)
os.chdir(os.environ["COMMON_FOLDER"])
pathlib.Path("pids.new").write_text(f"{os.getpid()} {helper.pid}")
os.rename("pids.new", "pids")
time.sleep(600)
"""
    launcher = twinrun.start("run", *script(twinrun, text))
    while not (common_folder / "pids").exists():
        assert launcher.poll() is None
        time.sleep(0.02)
    launcher.send_signal(signal.SIGTERM)  # SIGINT may have been ignored by whatever started pytest.
    (run,) = json.loads(launcher.communicate()[0])["runs"]
    assert (launcher.returncode, run["steps"], run["ending"]) == (2, 2, "stopped")
    assert not any(map(is_running, (common_folder / "pids").read_text().split()))


def test_ranks_on_one_node_or_two_compare_and_the_all_reduce_is_not_blamed(twinrun):
    twinrun.env |= {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    torchrun = [
        PYTHON,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    twinrun("record", "-o", "one_node.h5", "--", *torchrun, PROGRAMS / "distributed.py", 2)

    (twinrun.folder / "nodes").mkdir()
    world = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(free_port()),
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "1",
    }
    nodes = [
        twinrun.start(
            "record", "-o", f"nodes/{rank}.h5", *command("distributed.py", 3), RANK=rank, **world
        )
        for rank in "01"
    ]
    for node in nodes:
        errors = node.communicate(timeout=600)[1]
        assert node.returncode == 0, errors

    report = twinrun.report("compare", "one_node.h5", "nodes")
    (origin,) = report["origins"]
    assert (origin["rank"], origin["step"], origin["cause"]) == (1, 2, "data")
    assert [origin["source"]] == list(commented_lines("distributed.py", "origin"))
    assert report["steps_compared"] == 4


def test_a_run_that_fails_in_its_set_up_leaves_nothing_to_recover(twinrun):
    (twinrun.folder / "train.py").write_text("import torch\ntorch.ones(1) + 1\nimport missing\n")
    done = twinrun("run", "-o", "s.h5", "--", PYTHON, "train.py", status=2)
    assert "No module named 'missing'" in done.stderr
    assert "recovers" not in done.stderr
    assert [file.name for file in twinrun.folder.iterdir()] == ["train.py"]
