"""Writes programs with one cause and two harmless decoys, in random spellings and places."""

import random
import textwrap
from dataclasses import dataclass

WORDS = '"the of and a to in is you that it he was for on are as with his they at".split()'
SLOW = """def slow(n):
    subprocess.run(["sh", "-c", "sleep 0.0$(shuf -i 10-40 -n 1)"], check=True)
    seen.append(n)
    return n"""

# Each gives `value` a number that differs between runs. "@" marks the line that takes the input.
SOURCES = {
    "clock": [
        "import time\nvalue = time.time() % 1 @",
        "from time import perf_counter as now\nstamp = now() @\nvalue = stamp % 1",
        "import time as t\nvalue = t.monotonic_ns() % 100003 / 100003 @",
        "import datetime\nnow = datetime.datetime.now() @\nvalue = now.microsecond / 1e6",
        "import random, time\nseed = time.time_ns() @\nvalue = random.Random(seed).random()",
        "import time, numpy\nrng = numpy.random.default_rng(time.time_ns()) @\n"
        "value = rng.random()",
    ],
    "entropy": [
        "import os\nvalue = int.from_bytes(os.urandom(3), 'big') / 2**24 @",
        "from uuid import uuid4\nname = uuid4().hex @\nvalue = int(name[:5], 16) / 2**20",
        "import secrets\nvalue = secrets.randbelow(10**6) / 1e6 @",
        "import random\nvalue = random.SystemRandom().random() @",
    ],
    "global generator": [
        "import random\nvalue = random.uniform(0, 1) @",
        "from random import shuffle\nrows = list(range(20))\nshuffle(rows) @\nvalue = weigh(rows)",
        "import random as r\nvalue = r.randint(0, 10**6) / 1e6 @",
        "import numpy as np\nvalue = float(np.random.rand()) @",
        "from numpy.random import permutation\nrows = permutation(20) @\n"
        "value = weigh(rows.tolist())",
    ],
    "own generator": [
        "import numpy as np\nrng = np.random.default_rng() @\nvalue = rng.random()",
        "from numpy.random import RandomState\nstate = RandomState(None) @\nvalue = state.rand()",
        "import random\nrng = random.Random() @\nvalue = rng.random()",
        "import numpy as np\nbits = np.random.PCG64() @\n"
        "value = np.random.Generator(bits).random()",
    ],
    "id": [
        "import os\nvalue = os.getpid() % 9973 / 9973 @",
        "from os import getpid\nimport random\nnumber = getpid() @\n"
        "value = random.Random(number).random()",
    ],
    "temporary name": [
        "import tempfile\nfolder = tempfile.mkdtemp() @\nvalue = weigh(folder[-8:])",
        "from tempfile import NamedTemporaryFile\nfile = NamedTemporaryFile() @\n"
        "value = weigh(file.name)",
    ],
    "listing": [
        "import os\nnames = os.listdir(shuffled_folder()) @\nvalue = weigh(names)",
        "import glob\nnames = glob.glob('*', root_dir=shuffled_folder()) @\nvalue = weigh(names)",
        "import pathlib\nfolder = pathlib.Path(shuffled_folder())\n"
        "value = weigh([each.name for each in folder.iterdir()]) @",
    ],
    "file": [
        "with open(changing_file()) as file: @\n    text = file.read()\nvalue = weigh(text)",
        "from pathlib import Path\ntext = Path(changing_file()).read_text() @\nvalue = weigh(text)",
    ],
    "set": [
        f"words = set({WORDS})\nvalue = weigh(list(words)) @",
        f"words: set[str] = {{*{WORDS}}}\nids = {{w: n for n, w in enumerate(words)}} @\n"
        "value = weigh(ids)",
        f"a = dict.fromkeys({WORDS})\nrows = []\nfor key in a.keys() & a.keys(): @\n"
        "    rows.append(key)\nvalue = weigh(rows)",
        f"words = frozenset({WORDS})\ntext = ' '.join(words) @\nvalue = weigh(text)",
        f"words = set({WORDS})\nvalue = weigh([words.pop() for _ in range(9)]) @",
        f"words = set({WORDS})\nrows = dict.fromkeys(words) @\nvalue = weigh(rows)",
    ],
    "hash": [
        "bucket = hash('label') % 100003 @\nvalue = bucket / 100003",
        "import random\nrng = random.Random(hash(('fold', 3))) @\nvalue = rng.random()",
    ],
    "pool": [
        "from multiprocessing.pool import ThreadPool\nseen = []\n"
        f"{SLOW}\nwith ThreadPool(8) as pool:\n"
        "    rows = list(pool.imap_unordered(slow, range(8))) @\nvalue = weigh(rows)",
        "from multiprocessing.pool import ThreadPool\nseen = []\n"
        f"{SLOW}\nwith ThreadPool(8) as pool:\n"
        "    pool.map(slow, range(8)) @\nvalue = weigh(seen)",
        "import concurrent.futures as cf\nseen = []\n"
        f"{SLOW}\nwith cf.ThreadPoolExecutor(8) as pool:\n"
        "    tasks = [pool.submit(slow, n) for n in range(8)]\n"
        "    rows = [each.result() for each in cf.as_completed(tasks)] @\nvalue = weigh(rows)",
    ],
}

# The outside world: other programs change these, so that no line of Python takes an input for it.
SUPPORT = """
import os, subprocess, zlib
SHARED = os.environ["COMMON_FOLDER"]
def weigh(items):
    return zlib.crc32(repr(list(items)).encode()) / 2**32
def shuffled_folder():
    folder = subprocess.check_output(["mktemp", "-d", "-p", SHARED], text=True).strip()
    subprocess.run("touch $(shuf -i 10-29)", shell=True, cwd=folder, check=True)
    return folder
def changing_file():
    path = SHARED + "/stamp"
    script = "head -c 9 /dev/urandom | base64 > $0.$$ && touch -d yesterday $0.$$ && mv $0.$$ $0"
    subprocess.run(["sh", "-c", script, path], check=True)
    return path
"""

# Each makes `NAME(step)` give the value. BODY is indented as its line is.
PLACES = {
    "top": "BODY\nNAME_value = value\nNAME = lambda step: NAME_value",
    "function": "def NAME(step):\n    BODY\n    return value",
    "constructor": "class Of_NAME:\n    def __init__(self):\n"
    "        BODY\n        self.value = value\n"
    "NAME_object = Of_NAME()\nNAME = lambda step: NAME_object.value",
    "later step": "def NAME(step):\n    if step < 2:\n        return 0.5\n    BODY\n"
    "    return value",
    "generator": "def NAME_values():\n    while True:\n        BODY\n        yield value\n"
    "NAME_stream = NAME_values()\nNAME = lambda step: next(NAME_stream)",
}

# How the cause reaches the model. The decoys are called in the same places, and dropped.
USES = {
    "tensor": ("", "ROWS[step] + torch.tensor([CALLS])"),
    "argument": ("", "ROWS[step] * (CALLS)"),
    "numpy": ("import numpy", "torch.from_numpy(numpy.full(4, CALLS, 'float32'))"),
    "data set": ("LOADER(0)", "next(batches)"),
    "worker": ("LOADER(1)", "next(batches)"),
}
LOADER = """class Rows(torch.utils.data.Dataset):
    def __len__(self):
        return 3
    def __getitem__(self, step):
        return ROWS[step] + (CALLS)
batches = iter(torch.utils.data.DataLoader(Rows(), num_workers={}))"""

TRAINING = """
torch.manual_seed(0)
ROWS = torch.randn(3, 4)
model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
{preparation}
for step in range(3):
    model({batch}).square().sum().backward()
    optimizer.step()
"""


@dataclass
class Program:
    files: dict[str, str]
    line: str  # As in "train.py:12".
    title: str


def placed(source, place, name):
    lines = PLACES[place].replace("NAME", name).splitlines()
    return "\n".join(
        textwrap.indent(source, line.removesuffix("BODY")) if line.endswith("BODY") else line
        for line in lines
    )


def program(seed):
    """The kinds of cause take turns, so that a few dozen seeds cover them all."""
    rng = random.Random(seed)
    kind, use = list(SOURCES)[seed % len(SOURCES)], rng.choice(list(USES))
    parts = []
    for name in rng.sample(["first", "second", "third"], 3):
        is_cause = not parts
        # A loader seeds the global generators of its workers.
        places = (
            ["top", "constructor"] if use == "worker" and kind == "global generator" else PLACES
        )
        source = rng.choice(SOURCES[kind if is_cause else rng.choice(list(SOURCES))])
        source = source.replace(" @", "  # cause" if is_cause else "")
        parts.append((name, placed(source, rng.choice(list(places)), name)))
    cause = parts[0][0]
    parts.sort()
    calls = "{" + ", ".join(f"'{name}': {name}(step)" for name, _ in parts) + f"}}['{cause}']"
    header = "import subprocess\nfrom support import *\n"
    files = {"support.py": SUPPORT, "train.py": header + "import torch\n"}
    for name, text in parts:
        if rng.random() < 0.3:
            files[f"{name}_part.py"] = f"{header}{text}\n"
            files["train.py"] += f"from {name}_part import {name}\n"
        else:
            files["train.py"] += text + "\n"
    preparation, batch = USES[use]
    if preparation.startswith("LOADER"):
        preparation = LOADER.format(preparation[-2])
    files["train.py"] += TRAINING.format(preparation=preparation, batch=batch).replace(
        "CALLS", calls
    )
    (line,) = (
        f"{name}:{number}"
        for name, text in files.items()
        for number, each in enumerate(text.splitlines(), 1)
        if each.endswith("# cause")
    )
    return Program(files, line, f"{kind}, into {use}")
