import os
import subprocess
from pathlib import Path

from conftest import PYTHON

PROGRAMS = Path(__file__).parent.resolve() / "programs"


def command(program, *arguments):
    return ["--", PYTHON, PROGRAMS / program, *arguments]


def run(*words, **variables):
    environment = os.environ | variables
    return subprocess.run(words, env=environment, capture_output=True, text=True)
