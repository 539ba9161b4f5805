import re
import socket
from pathlib import Path

from conftest import PYTHON

PROGRAMS = Path(__file__).parent.resolve() / "programs"


def command(program, *arguments):
    return ["--", PYTHON, PROGRAMS / program, *arguments]


def commented_lines(program, pattern):
    """Each line that ends in such a comment, as a source, with the comment."""
    lines = enumerate((PROGRAMS / program).read_text().splitlines(), 1)
    found = ((number, re.search(f"  # ({pattern})$", line)) for number, line in lines)
    return {f"{PROGRAMS / program}:{number}": match[1] for number, match in found if match}


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
