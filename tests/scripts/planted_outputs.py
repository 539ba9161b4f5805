"""Checks verdicts on generated programs whose difference shows only in what they print or write.

    planted_outputs.py TWINRUN PYTHON FIRST COUNT

Each program trains alike in both runs, amid times, rates, process ids and made-up names. It then
hands out one result, which is another in run B if its argument is 1. It notes a hash of that result
in a folder that twinrun does not look at, and those hashes are the judge.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

NAMES = ("accuracy", "mean return", "result", "bleu", "picked", "best epoch", "total", "x")
# Each is a pair of values, for run A and for run B.
RESULTS = (
    lambda draw: [round(draw.random(), 4) + gap for gap in (0, 0.125)],
    lambda draw: [(x := draw.random() * 100), x * (1 + 2**-40)],
    lambda draw: [(n := draw.randrange(10 ** draw.randint(1, 9))), n + 1],
    lambda draw: [f"{draw.getrandbits(64):016x}" for _ in "ab"],
    lambda draw: [" ".join(draw.choices(("the", "cat", "sat", "on", "a"), k=12)) for _ in "ab"],
    lambda draw: [(names := draw.sample(("cat", "dog", "owl", "elk"), 4)), names[::-1]],
    lambda draw: [list(range(n := draw.randint(1, 30))), list(range(n + 1))],
    lambda draw: [f"ViT-{size}/16" for size in draw.sample("SBLH", 2)],
    lambda draw: [0.5, "nan"],
)
WAYS = (
    "print(NAME, result)",
    "print(f'{NAME}: {result} ({time.perf_counter() - began:.3f}s)')",
    "print(f'{NAME}={result}', file=sys.stderr)",
    "print({NAME: result, 'runtime': time.perf_counter() - began})",
    "logging.info('%s is %s', NAME, result)",
    "open(f'{folder}/out.txt', 'w').write(str(result))",
    "json.dump({'eval': {NAME: result}, 'at': str(datetime.now())}, open(f'{folder}/r.json', 'w'))",
    "print(json.dumps({NAME: result, 'time': time.time()}), file=open('log.jsonl', 'a'))",
    "csv.writer(open(f'{folder}/r.csv', 'w')).writerows([[NAME, 'id', 'seconds'], "
    "[result, 7, time.perf_counter() - began]])",
    "torch.save({'model': model.state_dict(), NAME: result, 'dir': folder}, f'{folder}/last.pt')",
    "torch.save({'args': Namespace(value=result, began=datetime.now())}, f'{folder}/last.pt')",
    "pickle.dump(Holder(result, Path(folder)), open(f'{folder}/r.pkl', 'wb'))",
    "np.save(f'{folder}/r.npy', np.array(result))",
    "np.savez(f'{folder}/r.npz', value=np.array(result))",
    "open(f'{folder}/r.bin', 'wb').write(b'\\0' + zlib.compress(repr(result).encode()))",
    "subprocess.run(['echo', NAME, str(result)])",
)
WORKERS = (
    "hand_out()",
    "(thread := threading.Thread(target=hand_out)).start(); thread.join()",
    "(child := multiprocessing.get_context('fork').Process(target=hand_out)).start(); child.join()",
)
FOLDERS = (
    "'out'",
    "f'runs/{datetime.now():%Y%m%d-%H%M%S-%f}'",
    "f'runs/{datetime.now():%Y-%m-%d/%H-%M-%S}_{uuid.uuid4().hex[:8]}'",
    "f'exp_{os.getpid()}'",
    "f'logs/{uuid.uuid4()}'",
    "f'out/{time.time_ns()}'",
    "tempfile.mkdtemp(dir='.')",
)
CHATTER = (
    "print(f'step {step} loss {loss:.4f} time {took:.6f}')",
    "print(f'[{datetime.now():%H:%M:%S.%f}] step {step} | {took * 1e3:.3f} ms | '"
    "f'{8 / took:,.0f} it/s')",
    "print(f'iter {step}: loss {loss:.4f}, {took * 1e3:.2f}ms, {8e3 / took:.1f} tokens/sec')",
    "print(f'Epoch [{step}/3]  Time {took:.6f} ({took * 2:.6f})  Loss {loss:.4e}')",
    "print({'loss': loss, 'samples_per_second': 8 / took, 'timestamp': time.time()})",
    "print(f'{step} took {timedelta(seconds=took)}, eta {took * 9:.5f}, pid {os.getpid()}')",
    "print(f'\\r{step * 33}%|#  | {step}/3 [00:00<00:00, {1 / took:.2f}it/s]', "
    "end='', file=sys.stderr)",
    "print('saving to', os.path.abspath(folder), 'as', object())",
    "print(f'run {uuid.uuid4().hex[:8]}-0 at {time.ctime()}, '"
    "f'{random.SystemRandom().random():.5f} GiB')",
    "logging.info('step %d loss %f', step, loss)",
    "print(step, loss, time.time(), sep=',', file=open(f'{folder}/steps.csv', 'a'))",
)
LOG_FORMATS = (
    "%(asctime)s %(levelname)s %(message)s",
    "[%(asctime)s][%(process)d] %(message)s",
    "%(created)f %(name)s: %(message)s",
)
PROGRAM = """
import csv, hashlib, json, logging, multiprocessing, os, pickle, random, subprocess, sys, tempfile
import threading, time, uuid, zlib
from argparse import Namespace
from datetime import datetime, timedelta
from pathlib import Path
import numpy as np, torch

class Holder:
    def __init__(self, value, output_dir):
        self.value, self.output_dir = value, output_dir

NAME, began, hashes = {name!r}, time.perf_counter(), Path(os.environ["HASHES"])
result = {results!r}[int(sys.argv[1]) and hashes.exists()]
print(hashlib.sha256(repr(result).encode()).hexdigest(), file=open(hashes, "a"))
os.makedirs(folder := {folder}, exist_ok=True)
logging.basicConfig(level=logging.INFO, format={log_format!r}, filename={log_file})
torch.manual_seed(0)
model = torch.nn.Linear(4, 1)
for step in range(3):
    tick = time.perf_counter()
    loss = model(torch.randn(8, 4)).square().mean()
    loss.backward()
    loss, took = loss.item(), time.perf_counter() - tick
    {chatter}

def hand_out():
    {way}

{worker}
"""


def make_program(seed):
    draw = random.Random(seed)
    return PROGRAM.format(
        name=draw.choice(NAMES),
        results=draw.choice(RESULTS)(draw),
        folder=draw.choice(FOLDERS),
        log_format=draw.choice(LOG_FORMATS),
        log_file=draw.choice(("None", "f'{folder}/train.log'")),
        chatter="\n    ".join(draw.sample(CHATTER, 3)),
        way=draw.choice(WAYS),
        worker=draw.choice(WORKERS),
    )


def outcome_of(twinrun, python, source, plants):
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryDirectory(dir="/dev/shm") as common,
    ):
        Path(folder, "program.py").write_text(source)
        hashes = Path(common, "hashes")
        words = [twinrun, "run", "-o", "s.h5", "--", python, "program.py", str(plants)]
        env = os.environ | {"HASHES": str(hashes)}
        done = subprocess.run(
            words, cwd=folder, env=env, capture_output=True, text=True, check=False
        )
        assert hashes.exists(), done.stderr
        differ = len(set(hashes.read_text().split())) > 1
        if done.returncode != differ:
            return f"WRONG: exit status {done.returncode}\n{done.stdout or done.stderr}"
        return "found" if differ else "clean"


def main(twinrun, python, first, count):
    outcomes = Counter()
    for seed in range(int(first), int(first) + int(count)):
        for plants in (0, 1):
            outcome = outcome_of(Path(twinrun).resolve(), python, make_program(seed), plants)
            outcomes[outcome.partition(":")[0]] += 1
            if outcome.startswith("WRONG"):
                print(f"Seed {seed}, argument {plants}. {outcome}", file=sys.stderr, flush=True)
    print(json.dumps(outcomes))
    return "WRONG" in outcomes


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
