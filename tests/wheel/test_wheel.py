"""Installs twinrun with pip, from a wheel and from git, and uses it with the checkout gone."""

import json
import os
import re
import shutil
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
PYTHON = os.environ.get("TWINRUN_PYTHON", str(CHECKOUT / ".venv/bin/python"))
SIMULATE_GPU = CHECKOUT / "build/bin/twinrun-simulate-gpu"
NEWEST_PYTHON = os.environ.get("TWINRUN_NEWEST_PYTHON", "")
# With the compiler and the flags of the tests preset, most objects come out of ccache.
BUILD_VARIABLES = {"CXX": "c++", "CMAKE_ARGS": "-DTWINRUN_WERROR=ON", "TWINRUN_PYTHON": PYTHON}
# What every Linux has, by the manylinux standard.
SYSTEM_LIBRARY = r"linux-vdso|ld-linux|lib(c|m|z|gcc_s|stdc\+\+)\.so"
RACE = """import torch
torch.manual_seed(0)
model = torch.nn.Conv2d(3, 4, 3)
image = torch.randn(2, 3, 16, 16)
out = torch.nn.functional.interpolate(model(image), scale_factor=4, mode="bilinear")
out.square().mean().backward()
torch.optim.SGD(model.parameters(), 0.1).step()
"""
EXPERIMENT = ("run", "interpolate", "--steps", "2", "--set", "blocks=3", "--device", "cpu")

needs_newest = pytest.mark.skipif(not NEWEST_PYTHON, reason="TWINRUN_NEWEST_PYTHON is not set")


def output_of(*command: str | Path, cwd: Path | None = None, **variables: str) -> str:
    env = os.environ | variables
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


class Environment:
    """A new virtual environment. It is not active, and its user has no tools but those allowed."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.python = home / "my env/bin/python"
        output_of(PYTHON, "-m", "venv", home / "my env")
        (self.packages,) = home.glob("my env/lib/python*/site-packages")
        (home / "tools").mkdir()
        (home / "race.py").write_text(RACE)

    def install(self, *requirements: str | Path) -> None:
        output_of(self.python, "-m", "pip", "install", *requirements, cwd=None, **BUILD_VARIABLES)

    def borrow_pytorch(self, python: str) -> None:
        folder = output_of(python, CHECKOUT / "python/twinrun/pytorch.py").split(";")[0]
        (self.packages / "pytorch.pth").write_text(str(Path(folder).parent))

    def allow_compiler(self) -> None:
        for tool in ("c++", "as", "ld"):
            (self.home / "tools" / tool).symlink_to(str(shutil.which(tool)))

    def run(self, program: str, *arguments: str | Path, status: int) -> str:
        done = subprocess.run(
            [self.python.with_name(program), *arguments],
            cwd=self.home,
            env={"HOME": str(self.home), "PATH": str(self.home / "tools")},
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def diagnose_race(self) -> str:
        options = ("--kernels", "shuffled", "--schedule-seed", "1", "-o", "s.h5", "--json")
        report = self.run("twinrun", "run", *options, "--", self.python, "race.py", status=1)
        return str(json.loads(report)["first_difference"]["change_at"])


@dataclass
class Built:
    checkout: Path
    wheel: Path
    from_git: Environment


@pytest.fixture(scope="module")
def built(tmp_path_factory: pytest.TempPathFactory) -> Built:
    """Both come from a copy of the working tree, which is then deleted."""
    copy: Path = tmp_path_factory.mktemp("checkout")
    for name in output_of(
        "git", "ls-files", "-co", "--exclude-standard", cwd=CHECKOUT
    ).splitlines():
        if (CHECKOUT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (("init",), ("add", "."), (*author, "commit", "-m", "Copy")):
        output_of("git", *arguments, cwd=copy)

    output_of(copy / "scripts/wheel.sh", cwd=None, **BUILD_VARIABLES)
    (wheel,) = (copy / "dist").iterdir()
    wheel = wheel.rename(tmp_path_factory.mktemp("wheel") / wheel.name)
    from_git = Environment(tmp_path_factory.mktemp("git"))
    from_git.install(f"git+{copy.as_uri()}")
    shutil.rmtree(copy)
    return Built(copy, wheel, from_git)


@pytest.fixture
def installed(built: Built, tmp_path: Path) -> Environment:
    environment = Environment(tmp_path)
    environment.install(built.wheel)
    return environment


def test_one_wheel_serves_every_python_and_has_its_notices(built: Built) -> None:
    assert re.fullmatch(r"twinrun-[\d.]+-py3-none-manylinux_2_\d+_\w+\.whl", built.wheel.name)
    with zipfile.ZipFile(built.wheel) as wheel:
        names = wheel.namelist()
        assert not [name for name in names if bytes(built.checkout) in wheel.read(name)]
    notices = " ".join(name for name in names if "/licenses/" in name)
    libraries = re.findall(r"twinrun\.libs/(\w+)-", " ".join(names))
    assert "libcsv" in libraries
    for name in {*libraries, "libhdf5", "dygraphs", "LGPL-2.1"} - {"libcrypto"} | {"libssl"}:
        assert name in notices


def test_it_needs_no_library_of_the_system_and_brings_no_pytorch(installed: Environment) -> None:
    for line in output_of("ldd", installed.packages / "twinrun/prefix/bin/twinrun").splitlines():
        assert str(installed.packages) in line or re.search(SYSTEM_LIBRARY, line)
    assert "`pip install torch`" in installed.run("twinrun", "doctor", status=0)
    script = "import sys, twinrun; print(twinrun.Session(sys.argv[1]).growth()['step'][1])"
    sample = installed.packages / "twinrun/prefix/share/twinrun/sample/sample.h5"
    assert installed.run("python", "-c", script, sample, status=0) == "1\n"


def test_it_records_reports_and_fixes_without_a_compiler(installed: Environment) -> None:
    installed.borrow_pytorch(PYTHON)
    assert "no compiler is needed" in installed.run("twinrun", "doctor", status=0)
    assert installed.diagnose_race() == "race.py:5"
    installed.run("twinrun", "export", "s.h5", "--plot", "summary", "-o", "s.html", status=0)
    assert "race.py:5" in (installed.home / "s.html").read_text()
    assert "upsample_bilinear2d" in installed.run("twinrun", "fix", *EXPERIMENT[1:], status=0)


def test_it_records_on_the_simulated_gpu(installed: Environment) -> None:
    installed.borrow_pytorch(PYTHON)
    twinrun = installed.python.with_name("twinrun")
    options = ("--device", "cuda", "--kernels", "deterministic", "-o", "s.h5", "--json")
    report = output_of(SIMULATE_GPU, twinrun, *EXPERIMENT[:-2], *options, cwd=installed.home)
    assert json.loads(report)["verdict"] == "identical"
    assert "simulated" in str(json.loads(report)["runs"][0]["settings"]).lower()


def test_pytest_finds_the_plug_in(installed: Environment) -> None:
    installed.install("pytest")
    installed.borrow_pytorch(PYTHON)
    # A recorded pytest loads the plug-in too, though from the kit's copy of the package.
    (installed.home / "test_inner.py").write_text("def test_it():\n    import race\n")
    (installed.home / "test_outer.py").write_text(
        "def test_it(assert_repeats):\n    assert_repeats('python -m pytest test_inner.py')\n"
    )
    assert "1 passed" in installed.run("pytest", "test_outer.py", status=0)


@needs_newest
def test_doctor_says_beforehand_that_another_pytorch_takes_a_compiler(
    installed: Environment,
) -> None:
    installed.borrow_pytorch(NEWEST_PYTHON)
    assert "has to compile its probe for PyTorch" in installed.run("twinrun", "doctor", status=0)
    installed.allow_compiler()
    assert "Its first use compiles it with" in installed.run("twinrun", "doctor", status=0)


@needs_newest
def test_an_installation_from_git_builds_its_probe_for_the_newest_pytorch(built: Built) -> None:
    built.from_git.borrow_pytorch(NEWEST_PYTHON)
    built.from_git.allow_compiler()
    assert built.from_git.diagnose_race() == "race.py:5"
    assert "no compiler is needed" in built.from_git.run("twinrun", "doctor", status=0)
