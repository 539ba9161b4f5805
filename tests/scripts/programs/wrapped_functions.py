"""Checks each function that the probe has replaced, and prints how many there are."""

import inspect
import os
import pickle
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import FunctionType

import numpy as np
import torch


def is_twinruns(function):
    return Path(function.__code__.co_filename).parent.parent.name == "twinrun"


def replaced_functions():
    for name, module in list(sys.modules.items()):
        if name.startswith(("torch", "numpy", "random")):
            members = list(vars(module).values())
            classes = (each for each in members if issubclass(type(each), type))
            members += [each for kind in classes for each in vars(kind).values()]
            functions = (each.__func__ if type(each) is staticmethod else each for each in members)
            yield from (
                each for each in functions if type(each) is FunctionType and is_twinruns(each)
            )


def signature_of(function):
    try:
        return inspect.signature(function)
    except ValueError:
        return None


model = torch.nn.Linear(2, 2)
torch.optim.lr_scheduler.StepLR(optimizer=torch.optim.SGD(params=model.parameters()), step_size=1)
torch.autograd.backward(tensors=model.train(mode=True)(torch.ones(2)).sum())
functions = {*replaced_functions(), os.listdir, os.scandir}
for function in functions:
    assert pickle.loads(pickle.dumps(function)) is function, function
    assert signature_of(function) == signature_of(function.__wrapped__), function
assert inspect.getfullargspec(torch.save) == inspect.getfullargspec(torch.serialization.save)
for draw in (random.random, np.random.rand, np.random.default_rng(0).random):
    assert pickle.loads(pickle.dumps(draw))() == draw()

with ProcessPoolExecutor(1) as pool:
    pool.submit(torch.save, [1, 2], "saved.pt").result()
    assert pool.submit(torch.load, "saved.pt").result() == [1, 2]
print("checked", len(functions))
