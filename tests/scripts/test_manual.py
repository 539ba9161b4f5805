"""The manual's commands run, print what it shows, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BIN, PYTHON

pytestmark = pytest.mark.searches

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_of(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(), re.S)


def commands_of(page):
    """Those for the user's own script, which stand in `sh` blocks."""
    lines = "".join(blocks_of(page, "sh")).splitlines()
    return [line for line in lines if line.startswith("twinrun ") and "/usr/" not in line]


def with_names(pages):
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@pytest.fixture
def shell(twinrun):
    """Runs a line in a copy of the examples, which is a git repository and has a train.py."""
    folder, programs = twinrun.folder / "examples", twinrun.folder / "bin"
    shutil.copytree(ROOT / "examples", folder)
    shutil.copy(folder / "two_machines.py", folder / "train.py")
    programs.mkdir()
    (programs / "python").write_text(f'#!/bin/sh\nexec "{PYTHON}" "$@"\n')
    (programs / "python").chmod(0o755)
    git = {
        f"GIT_{role}_{part}": "test"
        for role in ("AUTHOR", "COMMITTER")
        for part in ("NAME", "EMAIL")
    }
    variables = twinrun.env | git | {"PATH": f"{BIN}:{programs}:{os.environ['PATH']}"}

    def run(line):
        done = subprocess.run(
            line, shell=True, cwd=folder, env=variables, capture_output=True, text=True, check=False
        )
        assert done.returncode in (0, 1), f"{line}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    run("git init -q && git add . && git commit -qm first && git tag v1.0")
    return run


@with_names([page for page in PAGES if blocks_of(page, "console")])
def test_each_question_gets_the_answer_that_its_page_shows(page, shell):
    for example in re.split(r"^\$ ", "".join(blocks_of(page, "console")), flags=re.M)[1:]:
        command, *shown = example.splitlines()
        printed = shell(command)
        lines = [".*".join(map(re.escape, line.split("…"))) for line in shown]
        assert re.search("\n(?:.*\n)*".join(f"^{line}$" for line in lines), printed, re.M), printed


def test_the_readmes_examples_are_those_of_the_pages():
    rows = re.findall(r"\]\((docs/\S+)\) \| `(.*)` \|", (ROOT / "README.md").read_text())
    assert len(rows) == 6
    assert [row for row in rows if f"$ {row[1]}\n" not in (ROOT / row[0]).read_text()] == []


@with_names([page for page in PAGES if commands_of(page)])
def test_the_other_commands_run(page, shell):
    for command in commands_of(page):
        assert "Traceback" not in shell(command)


def test_the_recipe_for_git_bisect_passes_a_harmless_commit_and_finds_the_bug(shell):
    shell("sed -i 's|rand(8, 3, 16, 16)|& / 3 * 3|' train.py && git commit -qam harmless")
    shell("""sed -i 's/GELU()/GELU("tanh")/' train.py && git commit -qam bug""")
    bug = shell("git rev-parse HEAD").strip()
    shell("git commit -q --allow-empty -m later")
    (recipe,) = (
        each for each in blocks_of(ROOT / "docs/two-versions.md", "sh") if "bisect" in each
    )
    assert f"{bug} is the first bad commit" in shell(recipe)


def test_every_option_is_in_the_manual(twinrun):
    manual = "".join(page.read_text() for page in PAGES)
    verbs = "run", "record", "fix", "exec", "compare", "report", "export"
    options = set(
        re.findall(r"--\w[\w-]+", "".join(twinrun(verb, "--help").stdout for verb in verbs))
    )
    assert {each for each in options if each not in manual} == {"--output"}


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_page_and_its_heading():
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
