"""Run clang-tidy on every C++ file of a finished build: tidy.py BUILD_DIR CACHE_DIR

A file is skipped if it passed before with the same flags, the same checks and the same text in it
and in every header of ours that it includes.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def our_includes(file: Path) -> list[Path]:
    """Our own files are always included by their path from the root, in quotes."""
    names = re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)
    return [ROOT / name for name in names if (ROOT / name).exists()]


def with_our_headers(source: Path) -> list[Path]:
    files = [source]
    for file in files:
        files += [header for header in our_includes(file) if header not in files]
    return files


def commands_by_source(build: Path) -> Iterator[dict[str, str]]:
    """The files of a batch are checked one by one, since some checks skip included files."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        if file.parent.name == "Unity":
            sources = our_includes(file)
        else:
            sources = [file] if file.suffix == ".cpp" else []
        flags = entry["command"].split(" -o ")[0]
        for source in sources:
            if not source.is_relative_to(build):
                command = f"{flags} -c {shlex.quote(str(source))}"
                yield entry | {"file": str(source), "command": command}


def main() -> int:
    build, cache = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    entries = list(commands_by_source(build))
    commands = build / "tidy"
    commands.mkdir(exist_ok=True)
    (commands / "compile_commands.json").write_text(json.dumps(entries))
    version = output_of(TIDY, "--version")

    def passes(entry: dict[str, str]) -> bool:
        source = Path(entry["file"])
        settings = output_of(TIDY, "-p", commands, "--dump-config", source)
        key = hashlib.sha256(
            (version + settings + entry["command"].replace(str(ROOT), "")).encode()
        )
        for path in with_our_headers(source):
            key.update(path.read_bytes())
        stamp = cache / key.hexdigest()
        if stamp.exists():
            return True
        done = subprocess.run(
            [TIDY, "-p", commands, "--quiet", source], capture_output=True, text=True
        )
        if done.returncode == 0:
            stamp.touch()
        else:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
