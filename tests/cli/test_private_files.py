"""A run reads back what it wrote, and the real files stay as they are.

These programs need no PyTorch. They record nothing, so twinrun keeps their files without a session.
"""

import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from conftest import BIN, state_of
from recording_support import kill_launcher, wait_for

PROGRAMS = Path(__file__).parent.resolve() / "programs"
NOBODY = 65534
CONTAINER = "unshare,mount,setns,chroot,pivot_root,ptrace,pidfd_getfd,landlock_create_ruleset"
PRIVATELY = ("record", "--steps", "1", "-o", "../s.h5", "--")


@pytest.fixture
def project(twinrun):
    """The folder that commands start in. Sessions go beside it."""
    twinrun.folder /= "project"
    (twinrun.folder / "out").mkdir(parents=True)
    (twinrun.folder / "out/model").write_text("finished\n")
    return twinrun.folder


def printed(messages, run="A"):
    return [line[3:] for line in messages.splitlines() if line.startswith(f"{run}| ")]


def run_privately(twinrun, *command, **env):
    before = state_of(twinrun.folder)
    messages = twinrun(*PRIVATELY, *command, status=2, **env).stderr
    assert state_of(twinrun.folder) == before
    return printed(messages)


def run_plainly(twinrun, *command):
    done = subprocess.run(command, cwd=twinrun.folder, capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


def random_operations(seed, way):
    return [sys.executable, str(PROGRAMS / "file_operations.py"), str(seed), "600", way]


def fill_at_random(twinrun, seed):
    run_plainly(twinrun, *random_operations(seed, "library"))
    # A private copy of a file with several names is a file of its own.
    for path in twinrun.folder.rglob("*"):
        if not path.is_symlink() and path.is_file() and path.stat().st_nlink > 1:
            Path(shutil.copy2(path, twinrun.folder / "copy")).replace(path)


@pytest.mark.parametrize("way", ["library", "direct"])
@pytest.mark.parametrize("seed", range(6))
def test_random_operations_give_what_they_give_on_the_real_files(twinrun, project, seed, way):
    fill_at_random(twinrun, seed + 100)
    command = random_operations(seed, way)
    assert run_privately(twinrun, *command) == run_plainly(twinrun, *command)


@pytest.mark.parametrize("seed", range(2))
def test_they_do_in_a_run_b_that_starts_from_what_run_a_wrote(twinrun, project, seed):
    fill_at_random(twinrun, seed + 100)
    before = state_of(project)
    a, b = [*random_operations(seed, "direct"), "no-links"], random_operations(seed + 50, "library")
    train = shlex.join([str(BIN / "twinrun-train"), "maxunpool", "--steps", "1"])
    first, second = (["sh", "-c", f"{shlex.join(each)}; {train}"] for each in (a, b))
    options = ["--command-b", shlex.join(second), "-o", "../s.h5"]
    messages = twinrun("run", *options, "--", *first, status=None).stderr
    assert state_of(project) == before
    assert printed(messages) == run_plainly(twinrun, *a)
    assert printed(messages, "B") == run_plainly(twinrun, *b)


SHELL = """
set -e
cp -r out backup; echo more >> out/model; mv out old; mkdir -p out/deep
sed -i s/finished/edited/ old/model
tar cf all.tar old backup; rm -r backup; tar xf all.tar -C out/deep
printf '#!/bin/sh\\necho "script in $(basename "$PWD")"\\n' > out/run; chmod +x out/run
(cd out && ./run && PATH=$PWD:$PATH env run)
ln -s old/model latest; cat latest "$PWD/out/deep/backup/model"; touch -d 2001-01-01 old/model
ls -R; find . -type f -mtime +1000; cp -r . "$(mktemp -d -p ..)/snapshot"
"""


def test_a_shell_and_its_programs_see_what_they_wrote(twinrun, project):
    assert run_privately(twinrun, "sh", "-c", SHELL) == run_plainly(twinrun, "sh", "-c", SHELL)


def test_a_static_program_and_one_without_an_environment_do_too(twinrun, project):
    script = """
        busybox sh -c 'echo new > out/other; echo more >> out/model; mv out/model out/moved'
        busybox ls out; busybox cat out/moved; busybox rm -r out; busybox ls
        mkdir made; env -i LD_PRELOAD= sh -c 'cd made && echo cleared > file && ls'
    """
    assert run_privately(twinrun, "sh", "-c", script) == run_plainly(twinrun, "sh", "-c", script)


LIBRARIES = """
import ctypes, multiprocessing.connection as link, numpy, h5py, shutil, sqlite3, sys, tempfile
with h5py.File("data.h5", "a") as file:
    file[str(len(file))] = 1
with sqlite3.connect("runs.db") as database:
    database.execute("pragma journal_mode=wal")
    database.execute("create table if not exists runs(loss)")
    database.execute("insert into runs values(1)")
numpy.memmap("out/model", mode="r+")[0] += 1
print(list(h5py.File("data.h5")), open("out/model").read(), flush=True)
print(sqlite3.connect("runs.db").execute("select count(*) from runs").fetchall())

with link.Listener() as listener, link.Client(listener.address) as client:
    client.send("through a socket in a temporary folder")
    print(listener.accept().recv())

folder = tempfile.TemporaryDirectory()
print(ctypes.CDLL(shutil.copy("/lib/x86_64-linux-gnu/libz.so.1", folder.name)).crc32(0, b"a", 1))
sys.path.insert(0, "out")
for name in ("first", "second"):
    print(f"print('{name} module')", file=open(f"out/{name}.py", "w"), flush=True)
    __import__("importlib").invalidate_caches(); __import__(name)
"""


def test_databases_maps_sockets_and_new_code_work(twinrun, project):
    command = [sys.executable, "-B", "-c", LIBRARIES]
    run_plainly(twinrun, *command)
    assert run_privately(twinrun, *command) == run_plainly(twinrun, *command)


def test_output_goes_on_after_it_was_reopened_by_its_name(twinrun, project, common_folder):
    script = """
        seq 100; until [ -e "$COMMON_FOLDER/seen" ]; do sleep 0.01; done
        echo one > /dev/stdout; echo two
    """
    launcher = twinrun.start(*PRIVATELY, "sh", "-c", script)
    assert any(line == "A| 100\n" for line in iter(launcher.stderr.readline, ""))
    (common_folder / "seen").touch()
    assert printed(launcher.communicate()[1]) == ["one", "two"]


def test_a_folder_that_the_run_writes_into_keeps_its_order(twinrun, project):
    for number in range(50):
        (project / f"out/{number}").touch()
    real = os.listdir(project / "out")
    assert run_privately(twinrun, "sh", "-c", "touch out/7 out/new; ls -U out") == [*real, "new"]


def test_the_files_are_kept_by_where_they_were_written(twinrun, project, tmp_path):
    script = f"echo stub > out/model; mkdir empty; echo far > {tmp_path}/far"
    done = twinrun(*PRIVATELY, "sh", "-c", script, status=2)
    assert "The files that it wrote are in ../s-interrupted.files." in done.stderr
    kept = tmp_path / "s-interrupted.files"
    assert [path.name for path in (kept / "a").rglob("*")] == ["out", "model"]
    assert (kept / "a/out/model").read_text() == "stub\n"
    assert Path(f"{kept}/a-elsewhere{tmp_path}/far").read_text() == "far\n"
    assert not (tmp_path / "far").exists()


def test_a_session_inside_the_folder_that_the_run_empties_is_safe(twinrun, project):
    script = 'ls -A out; rm -r out; echo "$(ls)gone"; echo x > "$TWINRUN_JOURNAL.x" && echo written'
    done = twinrun("record", "--steps", 1, "-o", "./out//s.h5", "--", "sh", "-c", script, status=2)
    assert printed(done.stderr) == ["model", "gone", "written"]
    assert os.listdir(project / "out") == ["model"]


def test_caches_are_real_unless_they_hold_the_users_work(twinrun, project, tmp_path):
    cache = tmp_path / "home/.cache"
    (cache / "results").mkdir(parents=True)
    script = "touch $HOME/.cache/download $HOME/.cache/results/model $HOME/other ../beside"
    places = {"HOME": str(cache.parent), "XDG_CACHE_HOME": "", "TRITON_CACHE_DIR": str(tmp_path)}
    run_privately(twinrun, "sh", "-c", script, "sh", f"--out={cache}/results", **places)
    assert sorted(path.name for path in cache.parent.rglob("*")) == [
        ".cache",
        "download",
        "results",
    ]
    assert not (tmp_path / "beside").exists()


def test_a_write_that_finds_no_room_names_its_file(twinrun, project):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    (project / "large").write_bytes(bytes(600_000))
    before = state_of(project)
    script = "echo more >> large; busybox sh -c 'echo more >> large'; wc -c < large"
    launcher = twinrun.start(*PRIVATELY, "sh", "-c", script, popen={"preexec_fn": limit_files})
    lines = printed(launcher.communicate()[1])
    sentence = (
        f"twinrun: Cannot change {project}/large in this run's private files: File too large."
    )
    assert [line.startswith(sentence) for line in lines] == [True, False, True, False, False]
    assert lines[-1] == "600000"
    assert state_of(project) == before


def test_the_next_command_clears_what_a_kill_left_and_saves_its_files(twinrun, project, tmp_path):
    before = state_of(project)
    launcher = twinrun.start(*PRIVATELY, "sh", "-c", "echo half > out/model; echo ready; sleep 600")
    assert launcher.stderr.readline() == "A| ready\n"
    kill_launcher(launcher)
    assert state_of(project) == before
    twinrun("record", "-o", "../other.h5", "--", "true", status=2)
    assert sorted(os.listdir(tmp_path)) == ["project", "s-interrupted.files"]
    assert (tmp_path / "s-interrupted.files/a/out/model").read_text() == "half\n"


def test_a_killed_search_without_an_output_is_cleared_too(twinrun, project, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    twinrun.env["TMPDIR"] = str(scratch)
    launcher = twinrun.start("fix", "--", "sh", "-c", "echo half > out/model; sleep 600")
    wait_for(lambda: list(scratch.glob(f"*/A.dropped/written{project}/out/model")))
    kill_launcher(launcher)
    twinrun("record", "-o", "../s.h5", "--", "true", status=2)
    assert os.listdir(scratch) == []


def test_it_needs_neither_root_nor_namespaces():
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        # That user may not be able to read the build, and the space tests LD_PRELOAD's one limit.
        kit = home / "an install/lib/twinrun"
        kit.mkdir(parents=True)
        (home / "an install/bin").mkdir()
        program = shutil.copy(BIN / "twinrun", home / "an install/bin")
        for file in ("kit.json", "libtwinrun_files.so"):
            shutil.copy(BIN.parent / "lib/twinrun" / file, kit)
        (home / "project/out").mkdir(parents=True)
        (home / "project/out/model").write_text("finished\n")
        (home / "project/read-only").mkdir(mode=0o555)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        for path in (home, *home.rglob("*")) if user else ():
            os.chown(path, NOBODY, NOBODY)
        before = state_of(home / "project")
        script = (
            "id -u; unshare -U true; touch read-only/file /usr/file; echo more >> out/model;"
            "busybox mv out old; cat old/model; ls; mkdir /tmp/$$; touch /tmp/$$/x; chmod 0 /tmp/$$"
        )
        denying = [sys.executable, shutil.copy(PROGRAMS / "without.py", home), CONTAINER]
        done = subprocess.run(
            [*denying, program, *PRIVATELY, "sh", "-c", script],
            cwd=home / "project",
            env={"PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
            **user,
        )
        uid, *errors, first, second, folder, other = printed(done.stderr)
        assert uid != "0"
        assert [line.split(": ")[-1] for line in errors] == [
            "Operation not permitted",
            "Permission denied",
            "Permission denied",
        ]
        assert [first, second, folder, other] == ["finished", "more", "old", "read-only"]
        assert state_of(home / "project") == before
        assert not list(home.glob("*.partial-*"))


def test_without_a_supervisor_there_is_no_trial_and_it_says_why(twinrun, project):
    def without_seccomp(*arguments):
        command = [sys.executable, PROGRAMS / "without.py", "seccomp", BIN / "twinrun", *arguments]
        return subprocess.run(command, cwd=project, capture_output=True, text=True).stderr

    before = state_of(project)
    script = ["sh", "-c", "echo stub > out/model; cat out/model"]
    refusal = without_seccomp("fix", "--", *script)
    assert refusal.startswith("twinrun: twinrun makes no runs of its own here")
    assert "refuses seccomp notifications" in refusal
    messages = without_seccomp(*PRIVATELY, *script)
    assert "only writes through the C library" in messages
    assert printed(messages) == ["stub"]
    assert state_of(project) == before


def test_record_writes_the_real_files_unless_it_ends_the_job_early(twinrun, project):
    for number, options in enumerate([[], ["--steps", 1, "--in-place"]]):
        script = f"echo {number} > out/model"
        twinrun("record", *options, "-o", "../s.h5", "--", "sh", "-c", script, status=2)
        assert (project / "out/model").read_text() == f"{number}\n"
