import json
import os
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest
from forks.dispatcher import forks_of

BIN = Path(os.environ.get("TWINRUN_BIN", "build/bin")).resolve()
REAL_PYTHON = os.environ.get("TWINRUN_PYTHON", str(Path(".venv/bin/python").absolute()))
# Runs a program in a fork of a Python that has imported PyTorch, unless the test is a `real_start`.
PYTHON = str(Path(__file__).resolve().parent / "forks/python")
IS_ON_SIMULATED_GPU = "libcudart" in os.environ.get("LD_PRELOAD", "")
COMMON_VARIABLES = {
    "PYTHONDONTWRITEBYTECODE": "1",
    # Or torch.compile starts another PyTorch for each of the CPU's instruction sets, to try it.
    "TORCHINDUCTOR_VEC_ISA_OK": "1",
}


class Twinrun:
    """Runs the real command in a folder, with no display."""

    def __init__(self, folder):
        self.folder = folder
        hidden = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}
        self.env = {name: value for name, value in os.environ.items() if name not in hidden}
        self.env["CUDA_VISIBLE_DEVICES"] = "0,1" if IS_ON_SIMULATED_GPU else ""

    def start(self, *arguments, popen=None, **env):
        return subprocess.Popen(
            [BIN / "twinrun", *map(str, arguments)],
            cwd=self.folder,
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **popen or {},
        )

    def __call__(self, *arguments, status=0, **env):
        process = self.start(*arguments, **env)
        out, err = process.communicate(timeout=600)
        assert status is None or process.returncode == status, err
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def report(self, name, *arguments, **env):
        done = self(name, "--json", *arguments, status=None, **env)
        assert done.returncode in (0, 1), done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == (report["verdict"] == "diverged")
        return report

    def refusal(self, *arguments):
        """The one line of a command that is turned down, and that must leave nothing behind."""
        before = sorted(self.folder.iterdir())
        done = self(*arguments, status=2)
        assert done.stdout == ""
        assert done.stderr.startswith("twinrun: ")
        assert done.stderr.count("\n") == 1
        assert sorted(self.folder.iterdir()) == before
        return done.stderr


def state_of(folder):
    """Each entry's contents, mode and times. Any write changes those, even one that is undone."""

    def describe(path):
        status = path.lstat()
        contents = stat.S_ISREG(status.st_mode) and path.read_bytes()
        return contents, status.st_mode, status.st_mtime_ns, status.st_ctime_ns

    return {path: describe(path) for path in (folder, *folder.rglob("*"))}


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """CI installs all that the tests need, so a skip there is a test that never runs."""
    report = (yield).get_result()
    is_expected = item.get_closest_marker("skips_on_some_cpus") or hasattr(report, "wasxfail")
    if report.skipped and os.environ.get("TWINRUN_NO_SKIPS") and not is_expected:
        report.outcome = "failed"
        report.longrepr = f"TWINRUN_NO_SKIPS forbids this skip. {report.longrepr[2]}"


@pytest.fixture(scope="session", autouse=True)
def _forks():
    with forks_of(REAL_PYTHON) as variables, pytest.MonkeyPatch.context() as patch:
        for name, value in (variables | COMMON_VARIABLES).items():
            patch.setenv(name, value)
        yield


@pytest.fixture(autouse=True)
def _real_start(request, monkeypatch):
    """How a program starts does not depend on its device, so the simulated GPU still forks."""
    if request.node.get_closest_marker("real_start") and not IS_ON_SIMULATED_GPU:
        monkeypatch.delenv("FORKS_SOCKET")


@pytest.fixture
def twinrun(tmp_path):
    return Twinrun(tmp_path)


@pytest.fixture
def common_folder(twinrun):
    """Runs cannot see each other's files, but they can in here. Its variable is COMMON_FOLDER."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        twinrun.env["COMMON_FOLDER"] = name
        yield Path(name)


@pytest.fixture(scope="session")
def session(tmp_path_factory):
    """Five diverging steps. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("session")
    options = ["--steps", 5, "--set", "blocks=4", "--schedule-seed", 1]
    Twinrun(folder)("run", "interpolate", *options, "-o", "s.h5", status=1)
    return folder / "s.h5"
