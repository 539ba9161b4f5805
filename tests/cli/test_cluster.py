"""A cluster's file systems and schedulers cost no recording."""

import ast
import fcntl
import json
import os
import pty
import signal
import subprocess
import sys
import termios
import time

import pytest
from conftest import BIN, is_running
from recording_support import (
    children_of,
    journals,
    kill_launcher,
    start_recording,
    wait_for,
    whole_steps,
)

PYTHON_FOLDER = BIN.parent / "lib/twinrun/python"
SMALL = ["interpolate", "--set", "blocks=3", "--tensors", "none"]


def use_disk(twinrun, fault):
    twinrun.env |= {"LD_PRELOAD": str(BIN / "libcluster-disk.so"), "CLUSTER_DISK": fault}


def run_python(twinrun, program, *options):
    return subprocess.run(
        [sys.executable, *options, "-c", program],
        cwd=twinrun.folder,
        env=twinrun.env | {"PYTHONPATH": str(PYTHON_FOLDER)},
        capture_output=True,
        text=True,
        check=True,
    )


def names_in(twinrun):
    return sorted(path.name for path in twinrun.folder.iterdir())


@pytest.mark.parametrize("fault", ["quota-at-fsync", "quota-at-close"])
def test_a_quota_that_is_reported_late_keeps_the_old_file_and_the_steps(twinrun, session, fault):
    (twinrun.folder / "s.h5").write_bytes(session.read_bytes())
    use_disk(twinrun, fault)
    done = twinrun("run", *SMALL, "--steps", 3, "-o", "s.h5", status=2)
    assert "Disk quota exceeded" in done.stderr
    assert "Saved" not in done.stderr
    assert (twinrun.folder / "s.h5").read_bytes() == session.read_bytes()

    assert "stays in" in twinrun("report", "s.h5", status=1).stderr
    use_disk(twinrun, "none")
    twinrun("report", "s.h5", status=1)
    assert twinrun.report("report", "s-interrupted.h5")["steps_compared"] == 3


@pytest.mark.parametrize("fault", ["local-locks", "no-locks"])
def test_without_real_locks_a_running_job_is_left_alone_and_a_dead_one_recovered(twinrun, fault):
    use_disk(twinrun, fault)
    launcher = start_recording(twinrun)
    assert "is being recorded right now" in twinrun.refusal("report", "s.h5")
    kill_launcher(launcher)
    assert "Recovered" in twinrun("report", "s.h5", status=2).stderr
    assert names_in(twinrun) == ["s.h5"]


def test_a_job_on_another_node_is_recovered_only_when_it_is_silent_and_named(twinrun):
    kill_launcher(start_recording(twinrun))
    workspace = journals(twinrun)[0].parent
    (workspace / "lock").write_text("owner\nnode7\nanother boot\npid:[1]\n1\n1")
    assert "is being recorded right now" in twinrun.refusal("report", workspace.name)

    for path in workspace.iterdir():
        os.utime(path, (time.time() - 3600,) * 2)
    done = twinrun("report", "--json", "s.h5", status=2)
    assert f"`twinrun report {workspace.name}` saves its steps" in done.stderr
    assert json.loads(done.stdout)["steps_compared"] > 0
    assert names_in(twinrun) == [workspace.name]

    twinrun("report", workspace.name, status=2)
    assert names_in(twinrun) == ["s.h5"]


def test_a_journal_that_grows_unseen_is_opened_again(twinrun):
    use_disk(twinrun, "stale-reads")
    options = ["--kernels", "deterministic", "--steps", 40, "-o", "s.h5"]
    report = twinrun.report("run", *SMALL, *options)
    assert (report["verdict"], report["steps_compared"]) == ("identical", 40)


def test_a_running_job_is_told_as_soon_as_it_leaves_its_reference(twinrun):
    options = [*SMALL, "--level", "state", "--kernels", "shuffled"]
    twinrun("record", *options, "--steps", 5, "-o", "reference.h5")
    job = twinrun.start("record", *options, "--steps", 10**6, "-o", "s.h5")
    wait_for(lambda: any(map(whole_steps, journals(twinrun))))
    done = twinrun("compare", "--json", "reference.h5", "s.h5", status=1)
    assert job.poll() is None
    kill_launcher(job)
    report = json.loads(done.stdout)
    assert (report["first_difference"]["step"], report["steps_compared"]) == (0, 1)
    assert report["emulated"]


@pytest.mark.parametrize("name", ["USR1", "USR2"])
@pytest.mark.parametrize("reaches_the_guard", [False, True])
def test_a_warning_signal_is_passed_on_and_ends_nothing(twinrun, name, reaches_the_guard):
    script = f"trap 'echo > saved' {name}; echo > ready; until [ -e done ]; do sleep 0.01; done"
    launcher = twinrun.start("record", "-o", "s.h5", "--", "sh", "-c", script)
    wait_for((twinrun.folder / "ready").exists)
    guard, program = children_of(launcher)
    for pid in [guard, launcher.pid] if reaches_the_guard else [launcher.pid]:
        os.kill(int(pid), signal.Signals[f"SIG{name}"])
    wait_for((twinrun.folder / "saved").exists)
    assert (launcher.poll(), is_running(guard), is_running(program)) == (None, True, True)
    (twinrun.folder / "done").touch()
    assert "recorded nothing" in launcher.communicate()[1]


def test_a_program_that_asks_for_a_password_is_ended_with_the_reason(twinrun):
    keyboard, terminal = pty.openpty()
    with_terminal = {
        "start_new_session": True,
        "stdin": terminal,
        "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    }
    asks = ["sh", "-c", "read password < /dev/tty"]
    launcher = twinrun.start("record", "-o", "s.h5", "--", *asks, popen=with_terminal)
    assert "asked for input at the terminal" in launcher.communicate(timeout=600)[1]
    assert launcher.returncode == 2
    os.close(keyboard)
    os.close(terminal)


def test_the_probe_is_built_where_there_are_no_locks(twinrun):
    use_disk(twinrun, "no-locks")
    provides = (
        "import pathlib, twinrun.kit\n"
        "kit = twinrun.kit.Kit(None)\n"
        "kit._folder = pathlib.Path('cache')\n"
        "print(kit._provide('probe', lambda path: path.write_text('built')).read_text())"
    )
    assert run_python(twinrun, provides).stdout == "built\n"


def test_an_old_python_in_a_wrapper_script_is_left_in_peace(twinrun):
    source = PYTHON_FOLDER / "sitecustomize.py"
    tree = ast.parse(source.read_text())
    newer = (ast.FunctionDef, ast.AnnAssign, ast.JoinedStr, ast.NamedExpr)
    assert not any(isinstance(node, newer) for node in ast.walk(tree))
    as_old = (
        "import sys\n"
        f"sys.version_info = (3, 6, 8); sys.path.insert(0, {str(PYTHON_FOLDER)!r})\n"
        "import sitecustomize; print('twinrun' in sys.modules)"
    )
    assert run_python(twinrun, as_old, "-S").stdout == "False\n"
