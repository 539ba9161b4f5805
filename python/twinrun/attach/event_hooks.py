"""Wraps the PyTorch functions, some of them private, whose calls are recorded as events."""

from __future__ import annotations

import sys
from functools import partial

import torch
import torch.utils.checkpoint
from torch import nn
from torch.optim import Optimizer, lr_scheduler
from torch.utils.data import DataLoader, _utils, dataloader

from twinrun.inputs import checkpoints
from twinrun.inputs.loaders import Loaders
from twinrun.inputs.torch_seeds import TorchSeeds, follow_torch_states
from twinrun.interpreter.imports import after_import
from twinrun.interpreter.wrapping import Function, wrap, wrap_method
from twinrun.loop import modes
from twinrun.loop.loop import Loop
from twinrun.probe.events import Kind


def follow_events(loop: Loop) -> None:
    seeds = TorchSeeds()
    wrap_method(torch.Generator, "manual_seed", seeds.watch_manual_seed)
    wrap_method(torch.Generator, "seed", seeds.watch_seed)
    follow_torch_states()
    wrap(torch.cuda.random, "_lazy_call", seeds.defer)

    _follow_loaders(loop)
    _follow_checkpoints(loop)
    _follow_state_dicts(loop)

    wrap(nn.Module, "train", loop.steps.modes.train)
    wrap(torch.autocast, "__enter__", loop.steps.modes.enter_autocast)
    wrap(torch.utils.checkpoint, "_get_autocast_kwargs", modes.begin_checkpoint)
    wrap(nn.parallel.DistributedDataParallel, "__init__", modes.make_data_parallel)

    construct = loop.steps.progress.construct
    wrap(Optimizer, "__init__", partial(construct, Kind.OPTIMIZER))
    wrap(torch.amp.GradScaler, "__init__", partial(construct, Kind.SCALER))
    base = lr_scheduler.LRScheduler
    # These three do not call their base class's constructor.
    others = ("ChainedScheduler", "ReduceLROnPlateau", "SequentialLR")
    for kind in (base, *(getattr(lr_scheduler, name) for name in others)):
        wrap(kind, "__init__", partial(construct, Kind.SCHEDULER))


def _follow_state_dicts(loop: Loop) -> None:
    schedulers = [each for each in vars(lr_scheduler).values() if isinstance(each, type)]
    nouns = {Optimizer: "optimizer", torch.amp.GradScaler: "loss scaler"} | {
        kind: "scheduler" for kind in schedulers if issubclass(kind, lr_scheduler.LRScheduler)
    }
    for kind, noun in nouns.items():
        if "load_state_dict" in vars(kind):
            wrap(kind, "load_state_dict", partial(loop.steps.progress.restore, noun))
    for kind in (nn.Module, Optimizer, lr_scheduler.LRScheduler):
        wrap(kind, "state_dict", loop.steps.progress.save)


def _follow_loaders(loop: Loop) -> None:
    loaders = Loaders()

    def next_batch(original: Function, iterator: object) -> object:
        was_watching = loop.is_watching()
        loaders.announce(iterator)
        if was_watching:
            loop.is_paused = True
        try:
            batch = original(iterator)
        finally:
            if was_watching:
                loop.is_paused = False
        loaders.hand_over(iterator, batch)
        loop.add_batch(batch)
        return batch

    def work(original: Function, /, *arguments: object, **keywords: object) -> object:
        loop.steps.disable()
        return loaders.work(original, *arguments, **keywords)

    wrap(DataLoader, "__init__", loaders.construct)
    wrap(dataloader._BaseDataLoaderIter, "__init__", loaders.begin)
    wrap(dataloader._BaseDataLoaderIter, "__next__", next_batch)
    wrap(dataloader._MultiProcessingDataLoaderIter, "_get_data", loaders.receive)
    wrap(_utils.fetch._MapDatasetFetcher, "fetch", loaders.fetch)
    wrap(_utils.fetch._IterableDatasetFetcher, "fetch", loaders.fetch)
    wrap(_utils.worker, "_worker_loop", work)


def _follow_checkpoints(loop: Loop) -> None:
    def file_among(arguments: tuple[object, ...], keywords: dict[str, object]) -> object:
        return arguments[0] if arguments else keywords.get("f", keywords.get("filename"))

    def load(original: Function, /, *arguments: object, **keywords: object) -> object:
        loop.add_loaded_file(file_among(arguments, keywords))
        return original(*arguments, **keywords)

    def save(original: Function, /, *arguments: object, **keywords: object) -> object:
        result = original(*arguments, **keywords)
        loop.add_saved_file(file_among(arguments[1:], keywords))
        return result

    wrap(torch, "load", load)
    wrap(torch.UntypedStorage, "from_file", load)  # safetensors loads with this.
    wrap(torch, "save", save)
    after_import(
        "safetensors.torch", lambda: wrap(sys.modules["safetensors.torch"], "save_file", save)
    )
    wrap(nn.Module, "load_state_dict", checkpoints.load_weights)
