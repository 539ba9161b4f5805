"""Run clang-tidy on every C++ file of a finished build: tidy.py BUILD_DIR CACHE_DIR

A file is skipped if it passed before with the same flags, the same checks and the same text in it
and in every header of ours that it includes.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def our_dependencies(build: Path) -> dict[Path, list[Path]]:
    """For each source file, itself and our headers in it, as the compiler told Ninja."""
    dependencies: dict[Path, list[Path]] = {}
    for block in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        paths = [Path(os.path.normpath(build / line.strip())) for line in block.splitlines()[1:]]
        if paths:
            ours = [
                path for path in paths if path.is_relative_to(ROOT) and ".venv" not in path.parts
            ]
            dependencies[paths[0]] = ours
    return dependencies


def main() -> int:
    build, cache = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    dependencies = our_dependencies(build)
    version = output_of(TIDY, "--version")

    def passes(entry: dict[str, str]) -> bool:
        source = Path(entry["file"])
        settings = output_of(TIDY, "-p", build, "--dump-config", source)
        key = hashlib.sha256(
            (version + settings + entry["command"].replace(str(ROOT), "")).encode()
        )
        for path in dependencies[source]:
            key.update(path.read_bytes())
        stamp = cache / key.hexdigest()
        if stamp.exists():
            return True
        done = subprocess.run(
            [TIDY, "-p", build, "--quiet", source], capture_output=True, text=True
        )
        if done.returncode == 0:
            stamp.touch()
        else:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    entries = [
        entry
        for entry in json.loads((build / "compile_commands.json").read_text())
        if entry["file"].endswith(".cpp") and not Path(entry["file"]).is_relative_to(build)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
