import os
import subprocess
from pathlib import Path

PYTHON = os.environ.get("TWINRUN_PYTHON", str(Path(".venv/bin/python").absolute()))
PROGRAMS = Path(__file__).parent.resolve() / "programs"


def command(program, *arguments):
    return ["--", PYTHON, PROGRAMS / program, *arguments]


def run(*words, **variables):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | variables
    return subprocess.run(words, env=environment, capture_output=True, text=True)
