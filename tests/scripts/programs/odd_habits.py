"""Does what ordinary programs do, and what the hooks for inputs must leave working."""

import copy
import datetime
import inspect
import os
import pickle
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor, as_completed
from time import perf_counter
from unittest import mock

import numpy as np
import torch


class Timer:
    clock = time.time

    def __del__(self, now=perf_counter, write=os.write):
        now()
        write(1, b"cleaned up\n")


class Model(torch.nn.Linear):
    def __init__(self):
        super().__init__(2, 1)
        self.wide, self.huge = np.longdouble(1), [2**20000]
        vars(self)[3] = "a key that is no name"


class Settings:
    def __init__(self):
        self.pw = "correct" + "horse"
        self.db_password = 918273000 + 645


def train():
    torch.manual_seed(0)
    model, settings, large = Model(), Settings(), torch.ones(9)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    torch.save(1, "one.pt")
    torch.load("one.pt")
    with mock.patch("time.time", side_effect=[1.0]):
        model(torch.ones(2)).backward()
        assert time.time() == 1
    is_alive = weakref.ref(large)
    del large
    assert is_alive() is None
    optimizer.step()
    return settings


timer = Timer()
assert timer.clock() > 0
assert pickle.loads(pickle.dumps(time.time)) is copy.deepcopy(time.time) is time.time
assert "tz" in inspect.signature(datetime.datetime.now).parameters
assert datetime.datetime.now(datetime.timezone.utc).tzinfo is datetime.timezone.utc
np.random.set_bit_generator(np.random.PCG64(1))
assert np.random.rand() == np.random.default_rng(1).random()
with ThreadPoolExecutor(2) as pool:
    tasks = [pool.submit(pow, base=n, exp=2) for n in range(4)]
    assert sorted(each.result() for each in as_completed(tasks)) == [0, 1, 4, 9]
thread = threading.Thread(target=int)
thread.start()
thread.join()
assert "run" not in vars(thread)
train()
