"""Times reading a data set of small files with and without private files.

reading_benchmark.py PATH/TO/twinrun [FILES]

Each run first writes a file into the data set's folder, and then lists and reads the set once, in a
shuffled order, from the page cache. The two ways take turns, and the figure is the median ratio.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 15
FOLDERS = 1000
FILE_BYTES = 4096


def read_once(root):
    (root / "index.cache").write_text("written by the run")
    start = time.perf_counter()
    paths = [f"{folder}/{name}" for folder, _, names in os.walk(root) for name in names]
    random.Random(0).shuffle(paths)
    for path in paths:
        with open(path, "rb") as file:  # noqa: PTH123 (pathlib's own cost would hide twinrun's)
            file.read()
    print("seconds", time.perf_counter() - start)


def seconds(launcher, root):
    command = [*launcher, sys.executable, Path(__file__).resolve(), "--read", root]
    output = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return float(output.stdout.partition("seconds")[2].split()[0])


def main():
    files = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000
    with tempfile.TemporaryDirectory() as name:
        root = Path(name, "data")
        for number in range(files):
            path = root / f"class{number % FOLDERS}/{number}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(bytes(FILE_BYTES))
        Path(name, "link").symlink_to(root)
        os.sync()
        private = [sys.argv[1], "record", "--steps", "1", "-o", f"{name}/s.h5", "--"]
        for title, folder in (("plain folder", root), ("behind a link", Path(name, "link"))):
            pairs = [(seconds([], folder), seconds(private, folder)) for _ in range(ROUNDS)]
            ratios = statistics.quantiles((ours / plain for plain, ours in pairs), n=4)
            each = statistics.median(plain for plain, _ in pairs) / files * 1e6
            print(
                f"{title}: {ratios[1]:.3f} times (quartiles {ratios[0]:.3f} and {ratios[2]:.3f}) "
                f"of {each:.1f} µs a file"
            )


if __name__ == "__main__":
    read_once(Path(sys.argv[2])) if sys.argv[1] == "--read" else main()
