"""PyTorch's private names may change in any release, so the bootstrap keeps them together."""

import ast
from pathlib import Path

BOOTSTRAP = Path(__file__).parents[2] / "python"
OUR_OWN_OR_PYTHONS = {"self", "os", "sys"}
NUMPYS = {"_rand", "_bit_generator", "_seed_seq"}
STANDARD_LIBRARYS = {"_replace", "_cache", "_set", "_RandomNameSequence"}


def private_names_in(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in OUR_OWN_OR_PYTHONS:
            names = [node.attr]
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("torch"):
            names = [*node.module.split("."), *(alias.name for alias in node.names)]
        else:
            continue
        yield from (name for name in names if name[0] == "_" and not name.endswith("__"))


def test_only_three_files_use_pytorchs_private_names():
    others = NUMPYS | STANDARD_LIBRARYS
    users = {file.name for file in BOOTSTRAP.rglob("*.py") if set(private_names_in(file)) - others}
    assert users == {"event_hooks.py", "hooks.py", "internals.py"}
