"""Saves pairs of checkpoints into the current folder, as NAME-a.pt and NAME-b.pt."""

import argparse
import collections
import copy
import datetime
import pickle
import random

import numpy as np
import torch
from torch import nn
from torch.distributed import checkpoint as distributed


def save(name, a, b, **options):
    torch.save(a, f"{name}-a.pt", **options)
    torch.save(b, f"{name}-b.pt", **options)


def nudge(tensor):
    """Changes the last bit of the last element."""
    tensor.view(-1).view(torch.uint8)[-tensor.element_size()] ^= 1


def changed(original, change):
    twin = copy.deepcopy(original)
    change(twin)
    return original, twin


class Tagged(torch.Tensor):
    pass


torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Flatten(), nn.Linear(16, 2))
optimizer = torch.optim.AdamW(model.parameters())
scheduler = torch.optim.lr_scheduler.MultiStepLR(optimizer, [3, 5])
model(torch.randn(2, 3, 4, 4)).sum().backward()
optimizer.step()
weights = model.state_dict()
state = {
    "model": weights,
    "optimizer": optimizer.state_dict(),
    "scheduler": scheduler.state_dict(),
    "epoch": 3,
    "best": np.float32(0.25),
    "name": "first",
    "tags": {"x", "y"},
    "shape": torch.Size([2, 3]),
    "dtype": torch.float16,
    "counts": collections.defaultdict(int, seen=2**70),
    "rng": {
        "torch": torch.get_rng_state(),
        "python": random.Random(0).getstate(),
        "numpy": np.random.RandomState(0).get_state(),
        "generator": np.random.default_rng(0),
    },
}

save("same", state, dict(reversed(state.items())))
moment = changed(state, lambda s: nudge(s["optimizer"]["state"][4]["exp_avg_sq"]))
save("moment", *moment)
save("old-format", *moment, _use_new_zipfile_serialization=False)
save("protocol-5", *moment, pickle_protocol=5)
for side, saved in zip("ab", moment, strict=True):
    with open(f"plain-pickle-{side}.pt", "wb") as file:  # noqa: PTH123
        pickle.dump(saved, file)

save("epoch", state, state | {"epoch": -4})
save("text", state, state | {"name": "second"})
save("set", state, state | {"tags": {"x", "z"}})
save("numpy-scalar", state, state | {"best": np.float32(0.5)})
save("big-integer", *changed(state, lambda s: s["counts"].update(seen=2**71)))
save("milestone", *changed(state, lambda s: s["scheduler"]["milestones"].update([5])))
save("rate", *changed(state, lambda s: s["optimizer"]["param_groups"][0].update(lr=0.002)))
save("torch-rng", *changed(state, lambda s: nudge(s["rng"]["torch"])))
save("python-rng", *changed(state, lambda s: s["rng"].update(python=random.Random(1).getstate())))
save("numpy-rng", *changed(state, lambda s: s["rng"]["numpy"][1].fill(200)))
save("numpy-generator", *changed(state, lambda s: s["rng"]["generator"].random()))
save("path", state | {"out": "runs/1"}, state | {"out": "/my runs/22"})
save("time", state | {"wall_time": 1.523981}, state | {"wall_time": 2.518734})
save("date", *({"w": weights, "day": datetime.date(2020, 1, day)} for day in (1, 2)))
save("numpy-keys", *({np.unique(names)[0]: 0} for names in (["cat"], ["ant"])))
save("nested-keys", {((1, 2), 3): 0}, {((5, 6), 3): 0})
save("other-keys", {"freeze": True}, {"amp": True})
save("empty-set", {"a": set(), "b": 1}, {"b": 1})
history = [{"step": step, "loss": 1.0, "rate": 0.1} for step in range(70_000)]
save("long-list", *changed({"history": history}, lambda s: s["history"][5].update(loss=2.0)))
for name, kind in (("tensor", torch.Tensor), ("parameter", nn.Parameter)):
    pair = [kind(torch.ones(2).cpu()) for _ in "ab"]
    pair[0].scale, pair[1].scale = 0.5, 2.0
    save(f"{name}-attribute", *({"w": tensor} for tensor in pair))
pair = [nn.Sequential(*(nn.Linear(2, 2) for _ in range(3)))]
pair.append(copy.deepcopy(pair[0]))
pair[0][2].weight, pair[1][2].weight = pair[0][0].weight, pair[1][1].weight
save("tied", *pair)
save("object", *({"w": weights, "args": argparse.Namespace(rate=rate)} for rate in (1, 2)))
save("only-object", *({"epoch": 1, "args": argparse.Namespace(rate=rate)} for rate in (1, 2)))
save("whole-model", *changed(model, lambda m: nudge(m[3].weight.data)))

base = torch.randn(6, 8, 10)
views = {
    "permuted": base.permute(2, 0, 1),
    "sliced": base[1:5:2, 3:, ::3],
    "expanded": base[0, 0].expand(4, 10),
    "tied": base,
    "scalar": base[2, 3, 4],
    "empty": base[:0],
    "parameter": nn.Parameter(base[3]),
    "subclass": base[4].as_subclass(Tagged),
}
for dtype in ("bfloat16", "float64", "complex64", "float8_e4m3fn", "uint16", "int8", "bool"):
    views[dtype] = base.abs().to(getattr(torch, dtype)).transpose(0, 2)
copies = {
    name: torch.empty(view.shape, dtype=view.dtype).copy_(view.detach())
    for name, view in views.items()
}
save("views", views, copies)
save("outside-view", *({"row": rows[0]} for rows in changed(base, nudge)))
save("inside-view", *({"row": rows[-1]} for rows in changed(base, nudge)))
save("alone", *changed(base, nudge))
save("conjugate", {"z": views["complex64"] * 1j}, {"z": (views["complex64"] * 1j).conj()})
on_cpu = base.cpu()
save("sparse", *({"w": dense.to_sparse()} for dense in changed(on_cpu, nudge)))
save("meta", *({"w": weights, "lazy": torch.empty(3, device="meta")},) * 2)
last_differs = changed({"v": on_cpu, "w": on_cpu.clone()}, lambda s: nudge(s["w"]))
for side, tensors in zip("ab", last_differs, strict=True):
    distributed.save(tensors, checkpoint_id=f"distributed-{side}.pt")
for side, names in zip("ab", ("vw", "wv"), strict=True):
    swapped = dict(zip(names, (on_cpu, -on_cpu), strict=True))
    distributed.save(swapped, checkpoint_id=f"distributed-names-{side}.pt")
    reordered = {name: {"v": on_cpu, "w": {"epoch": 3}}[name] for name in names}
    distributed.save(reordered, checkpoint_id=f"distributed-order-{side}.pt")
