"""Run clang-tidy on every C++ file of a finished build: tidy.py BUILD_DIR CACHE_DIR

Most of the time for a file goes into reading the libraries' headers. So the files of a target are
joined into batches, each of which reads those once. They are joined as text, and not by #include,
because the analyser and several checks look only at the main file. A file with a finding is checked
again alone, since the finding may be due to its neighbours, as when two private names clash.

A file is skipped if it passed before with the same flags, the same checks and the same text in it
and in every header of ours that it includes.
"""

import functools
import hashlib
import json
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
LARGEST_BATCH = 24
# The check for repeated includes starts afresh after this line.
BETWEEN_FILES = "#undef TWINRUN_NEXT_FILE\n"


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


@functools.cache
def settings_in(folder: Path) -> str:
    return output_of(TIDY, "--dump-config", folder / "any.cpp", "--")


def folder_like(folder: Path, scratch: Path) -> Path:
    """Makes a folder below `scratch` in which clang-tidy finds the same settings."""
    relative = folder.relative_to(ROOT)
    (scratch / relative).mkdir(parents=True)
    for each in (relative, *relative.parents):
        if (settings := ROOT / each / ".clang-tidy").exists():
            (scratch / each / settings.name).symlink_to(settings)
    return scratch / relative


def may_have_an_unused_name(source: Path) -> bool:
    """In a batch, another file's use of a using-declaration or a namespace alias would count."""
    text = source.read_text()
    names = re.findall(r"^(?:using [\w:]*::|namespace )(\w+)(?:;| =)", text, re.MULTILINE)
    return any(len(re.findall(rf"\b{name}\b", text)) == 1 for name in names)


@dataclass(frozen=True)
class Target:
    """What the files of a batch have in common."""

    name: str
    flags: str
    settings: str


def sources_by_target(build: Path) -> dict[Target, list[Path]]:
    found = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        flags, output = entry["command"].split(" -o ")
        for source in our_includes(file) if file.parent.name == "Unity" else [file]:
            if source.suffix == ".cpp" and not source.is_relative_to(build):
                target = Target(output.partition(".dir/")[0], flags, settings_in(source.parent))
                found[target].append(source)
    return found


class Checker:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._version = output_of(TIDY, "--version")

    def stamp_of(self, target: Target, source: Path) -> Path:
        """Exists once the file has passed."""
        flags = target.flags.replace(str(ROOT), "")
        key = hashlib.sha256((self._version + target.settings + flags).encode())
        for path in with_our_headers(source):
            key.update(path.read_bytes())
        return self._cache / key.hexdigest()

    def check(self, target: Target, sources: list[Path]) -> None:
        if len(sources) == 1:
            self._accept_or_print(target, sources, run_tidy(target, sources[0]))
        elif sources:
            self._check_batch(target, sources)

    def _check_batch(self, target: Target, sources: list[Path]) -> None:
        texts = [BETWEEN_FILES + source.read_text() for source in sources]
        with tempfile.TemporaryDirectory() as scratch:
            batch = folder_like(sources[0].parent, Path(scratch)) / "batch.cpp"
            batch.write_text("".join(texts))
            findings = run_tidy(target, batch)
        source_by_line = [
            source
            for source, text in zip(sources, texts, strict=True)
            for _ in range(text.count("\n"))
        ]
        places = re.findall(r"^(.+):(\d+):\d+: (error|note): ", findings, re.MULTILINE)
        blamed = {source_by_line[int(line) - 1] for file, line, _ in places if file == str(batch)}
        others = [source for source in sources if source not in blamed]
        has_compiled = "[clang-diagnostic-error]" not in findings
        for source in sorted(blamed):
            self.check(target, [source])
        if not blamed and has_compiled:
            self._accept_or_print(target, sources, findings)  # Any finding is in a header.
        elif not blamed:
            self.check(target, sources[::2])
            self.check(target, sources[1::2])
        elif has_compiled and all(
            file == str(batch) for file, _, kind in places if kind == "error"
        ):
            self._accept_or_print(target, others, "")
        else:
            self.check(target, others)

    def _accept_or_print(self, target: Target, sources: list[Path], findings: str) -> None:
        if findings:
            print(findings, flush=True)
        else:
            for source in sources:
                self.stamp_of(target, source).touch()


def run_tidy(target: Target, file: Path) -> str:
    """Returns nothing if the file is clean."""
    words = [TIDY, "--quiet", str(file), "--", *shlex.split(target.flags)[1:]]
    done = subprocess.run(words, capture_output=True, text=True)
    return done.stdout + done.stderr + f"{TIDY} failed on {file}" if done.returncode else ""


def batches_of(sources: list[Path]) -> list[list[Path]]:
    alone = list(filter(may_have_an_unused_name, sources))
    joined = [source for source in sources if source not in alone]
    count = math.ceil(len(joined) / LARGEST_BATCH)
    batches = [
        joined[at * len(joined) // count : (at + 1) * len(joined) // count] for at in range(count)
    ]
    return batches + [[source] for source in alone]


def main() -> int:
    build, cache = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    checker = Checker(cache)
    targets = sources_by_target(build)

    def unchecked(target: Target) -> list[Path]:
        return [each for each in targets[target] if not checker.stamp_of(target, each).exists()]

    jobs = [(target, batch) for target in targets for batch in batches_of(unchecked(target))]
    jobs.sort(key=lambda job: -len(job[1]))  # So that no long one is left for the end.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda job: checker.check(*job), jobs))
    total = sum(map(len, targets.values()))
    failed = sum(len(unchecked(target)) for target in targets)
    print(f"clang-tidy: {total - failed} of {total} files are clean")
    return 1 if failed or not total else 0


if __name__ == "__main__":
    sys.exit(main())
