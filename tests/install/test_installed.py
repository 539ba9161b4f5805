"""Installs the build, moves the installation to a path with a space, and uses it there."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TWINRUN_BIN", CHECKOUT / "build/bin")).resolve().parent
PYTHON = os.environ.get("TWINRUN_PYTHON", str(CHECKOUT / ".venv/bin/python"))
OTHER_PYTHON = os.environ.get("TWINRUN_OTHER_PYTHON", "")
EXPERIMENT = ("run", "interpolate", "--steps", "2", "--set", "blocks=3", "--device", "cpu")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class User:
    """Has an empty home, no display, and only the installation and `tools` on the PATH."""

    def __init__(self, prefix: Path, home: Path) -> None:
        self.home = home
        self.tools = home / "tools"
        self.tools.mkdir()
        self._environment = {"HOME": str(home), "PATH": f"{prefix / 'bin'}:{self.tools}"}

    def twinrun(self, *arguments: str | Path, status: int, **variables: str) -> str:
        """Its standard output; for trouble, its standard error."""
        done = subprocess.run(
            ["twinrun", *arguments],
            cwd=self.home,
            env=self._environment | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status == 2 else done.stdout

    def add_python(self, name: str, command: str) -> None:
        (self.tools / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (self.tools / name).chmod(0o755)

    def add_fake_pytorch(self, version: str) -> None:
        package = self.home / "packages/torch"
        package.mkdir(parents=True)
        (package / "__init__.py").touch()
        (package / "version.py").write_text(f"__version__ = '{version}'\n")
        self._environment["PYTHONPATH"] = str(package.parent)
        self.add_python("python3", f"'{sys.executable}' -S")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder: Path = tmp_path_factory.mktemp("installed")
    output_of("cmake", "--install", BUILD, "--prefix", folder / "first place")
    return (folder / "first place").rename(folder / "my programs")


@pytest.fixture(scope="module")
def python() -> str:
    """By its own path, which needs nothing on the PATH."""
    return output_of(PYTHON, "-c", "import sys; print(sys.executable)").strip()


@pytest.fixture
def user(prefix: Path, tmp_path: Path) -> User:
    return User(prefix, tmp_path)


def test_nothing_refers_to_the_checkout_or_the_build_tree(prefix: Path) -> None:
    for path in prefix.rglob("*"):
        assert path.resolve(strict=True).is_relative_to(prefix)
        content = path.read_bytes() if path.is_file() else b""
        for folder in (CHECKOUT, BUILD):
            assert not re.search(re.escape(bytes(folder)) + rb"\b", content), path
        if content.startswith(b"\x7fELF"):
            assert not re.search("RPATH|RUNPATH", output_of("readelf", "--dynamic", path)), path


def test_the_kit_has_every_file_that_building_or_including_the_probe_takes(prefix: Path) -> None:
    kit = prefix / "lib/twinrun"
    recipe = json.loads((kit / "kit.json").read_text())
    assert '"/' not in json.dumps(recipe)
    for link in recipe["links"] + recipe["trainer_links"]:
        assert link.startswith("-") or (kit / link).is_file()

    needed = [*recipe["core"], *recipe["adapters"], *recipe["trainer"], "core/probe/probe.h"]
    for name in needed:
        text = (prefix / "include/twinrun" / name).read_text()
        needed += set(re.findall(r'^#include "(.+)"', text, re.M)).difference(needed)
    assert "kernels/device/executor.h" in needed


def test_the_desktop_entry_is_valid_and_has_its_program_and_icon(prefix: Path) -> None:
    entry = prefix / "share/applications/twinrun.desktop"
    assert output_of("desktop-file-validate", entry) == ""
    keys = dict(re.findall(r"^(\w+)=(\S+)", entry.read_text(), re.M))
    assert shutil.which(keys["Exec"], path=prefix / "bin")
    assert (prefix / f"share/icons/hicolor/scalable/apps/{keys['Icon']}.svg").is_file()


def test_the_manual_has_every_page_that_the_readme_links(prefix: Path) -> None:
    manual = prefix / "share/doc/twinrun"
    pages = re.findall(r"\(((?:docs|examples)[^)#]*)", (manual / "README.md").read_text())
    assert pages
    assert [page for page in pages if not (manual / page).exists()] == []


def test_the_sample_opens_and_exports_without_any_python(prefix: Path, user: User) -> None:
    sample = prefix / "share/twinrun/sample/sample.h5"
    assert json.loads(user.twinrun("report", sample, "--json", status=1))["verdict"] == "diverged"
    user.twinrun("export", sample, "--plot", "growth", "-o", "growth.png", status=0)
    assert (user.home / "growth.png").read_bytes().startswith(b"\x89PNG")


def test_an_experiment_runs_with_the_first_python_that_has_pytorch(
    prefix: Path, user: User, python: str
) -> None:
    user.add_python("python3", f"'{sys.executable}' -S")
    user.add_python("python", f"'{python}'")
    report = json.loads(user.twinrun(*EXPERIMENT, "-o", "s.h5", "--json", status=1))
    assert report["steps_compared"] == 2
    source, _ = report["first_difference"]["source"].split(":")
    assert (prefix / "lib/twinrun/source" / source).is_file()
    assert not (user.home / ".cache/twinrun").exists()


def test_a_script_is_recorded(user: User, python: str) -> None:
    (user.home / "train.py").write_text("import torch\ntorch.nn.Linear(2, 2)(torch.ones(2))\n")
    report = user.twinrun("run", "-o", "s.h5", "--json", "--", python, "train.py", status=1)
    assert json.loads(report)["first_difference"]["source"] == "train.py:2"


def test_doctor_names_the_pytorch_of_twinrun_python(user: User, python: str) -> None:
    user.add_python("python3", f"'{python}'")
    text = user.twinrun("doctor", status=0, TWINRUN_PYTHON=python)
    assert f"Python: {python}, with PyTorch 2." in text
    assert re.search(r"^PyTorch: 2\.\d+.*^Qt: 6\.", text, re.M | re.S)


@pytest.mark.parametrize(
    ("version", "variables", "advice"),
    [
        (None, {}, "run `pip install torch` in an active environment, or set TWINRUN_PYTHON"),
        (None, {"TWINRUN_PYTHON": "/no/python"}, "TWINRUN_PYTHON is /no/python, which is no"),
        ("2.7.1", {}, "has PyTorch 2.7.1; upgrade it to 2.8 or newer."),
        ("2.99.0", {}, "compile its probe for PyTorch 2.99.0; install g++."),
    ],
)
def test_what_an_experiment_lacks_is_said_in_one_line(
    user: User, version: str | None, variables: dict[str, str], advice: str
) -> None:
    if version:
        user.add_fake_pytorch(version)
    (line,) = user.twinrun(*EXPERIMENT, "-o", "s.h5", status=2, **variables).splitlines()
    assert advice in line
    assert advice in user.twinrun("doctor", status=0, **variables)


def test_a_compiler_without_cpp20_is_named_beforehand(user: User) -> None:
    user.add_fake_pytorch("2.99.0")
    user.add_python("c++", "/bin/false")
    assert "c++ lacks C++20, so set CXX to g++ 11 or newer" in user.twinrun("doctor", status=0)


@pytest.mark.skipif(not OTHER_PYTHON, reason="TWINRUN_OTHER_PYTHON names no second PyTorch")
def test_the_experiments_are_built_for_another_pytorch(user: User) -> None:
    (user.tools / "c++").symlink_to(str(shutil.which("c++")))
    for tool in ("as", "ld"):
        (user.tools / tool).symlink_to(str(shutil.which(tool)))
    options = ("-o", "s.h5", "--json")
    report = json.loads(user.twinrun(*EXPERIMENT, *options, status=1, TWINRUN_PYTHON=OTHER_PYTHON))
    assert report["first_difference"]["source"].startswith("core/experiments/")
    assert len(list(user.home.glob(".cache/twinrun/probes/*/twinrun-train"))) == 1
