"""Times reading a data set of 100,000 small files, with private files and without.

reading_benchmark.py PATH/TO/twinrun

One reader for each way lists and reads the set three times from the page cache, behind a link,
after writing a file into it. They take turns of 2,000 files, so that a change in the machine's
load affects all of them. Each figure is the median ratio of the turns.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES, FOLDERS, FOLDERS_IN_A_TURN, FILE_BYTES = 100_000, 1000, 20, 4096
TURNS = 3 * FOLDERS // FOLDERS_IN_A_TURN
HERE = Path(__file__).resolve()


def read_when_asked(root, pipes):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    Path(root, "index.cache").write_text("written by the run")
    with Path(f"{pipes}-in").open() as turns, Path(f"{pipes}-out").open("w") as times:
        for first in map(int, turns):
            start = time.perf_counter()
            for number in range(first, first + FOLDERS_IN_A_TURN):
                for entry in os.scandir(f"{root}/class{number % FOLDERS}"):
                    with open(entry.path, "rb") as file:  # noqa: PTH123 (pathlib would hide the cost)
                        file.read()
            print(time.perf_counter() - start, file=times, flush=True)


class Reader:
    def __init__(self, launcher, root, pipes):
        for end in ("in", "out"):
            os.mkfifo(f"{pipes}-{end}")
        # With -E it loads no probe, whose cost has a benchmark of its own.
        command = [*launcher, sys.executable, "-E", HERE, "--read", root, pipes]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        self.turns, self.times = Path(f"{pipes}-in").open("w"), Path(f"{pipes}-out").open()  # noqa: SIM115

    def seconds(self, first_folder):
        print(first_folder, file=self.turns, flush=True)
        return float(self.times.readline())

    def close(self):
        self.turns.close()
        self.process.wait()


def main(folder):
    for number in range(FILES):
        path = folder / f"data/class{number % FOLDERS}/{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(FILE_BYTES))
    (folder / "link").symlink_to("data")
    os.sync()
    private = [sys.argv[1], "record", "--steps", "1", "-o", folder / "s.h5", "--"]
    contained = [sys.executable, HERE.parent / "programs/without.py", "mount"]
    ways = {"plain": [], "private": private, "filtered": contained, "both": contained + private}
    readers = [Reader(way, folder / "link", folder / name) for name, way in ways.items()]
    # Each is at another place in the set, so that none warms the processor's caches for the next.
    turns = [
        [reader.seconds(turn * FOLDERS_IN_A_TURN + 260 * at) for at, reader in enumerate(readers)]
        for turn in range(TURNS)
    ]
    for reader in readers:
        reader.close()

    def ratio(way, to):
        return f"{statistics.median(turn[way] / turn[to] for turn in turns):.3f}"

    each = statistics.median(turn[0] for turn in turns) / FOLDERS_IN_A_TURN / (FILES / FOLDERS)
    print(f"Without twinrun, a file takes {each * 1e6:.1f} µs. Private files: {ratio(1, 0)} times.")
    print(f"A seccomp filter alone, as in a container: {ratio(2, 0)} times.")
    print(f"Private files under such a filter, against the filter alone: {ratio(3, 2)} times.")


if __name__ == "__main__":
    if sys.argv[1] == "--read":
        read_when_asked(*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as name:
            main(Path(name))
