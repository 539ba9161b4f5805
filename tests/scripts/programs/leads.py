"""Each function parts from its twin for one reason. A comment names it at the line to change."""

import contextlib
import multiprocessing
import os
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, Dataset, TensorDataset

ROWS = torch.linspace(-2, 2, 128).sin().view(8, 4, 4)


def small_model(dropout=0.0):
    return nn.Sequential(nn.Linear(4, 4), nn.Dropout(dropout), nn.Linear(4, 4))  # not_loaded


def seeded_model(dropout=0.0):
    torch.manual_seed(0)
    return small_model(dropout)


def train(model, batches, optimizer=None, forward=None):
    optimizer = optimizer or torch.optim.SGD(model.parameters(), lr=0.1)
    for batch in batches:
        optimizer.zero_grad()
        (forward or model)(batch).square().mean().backward()
        optimizer.step()


def fixed_weights(model):
    return {key: torch.full_like(value, 0.5) for key, value in model.state_dict().items()}


def evaluate(model):
    with torch.no_grad():
        for batch in DataLoader(ROWS, 4):
            print(model(batch).tolist())  # left_in_training


def as_batch(values):
    return torch.tensor(values, dtype=torch.float32)


def never_seeded_python(_):
    order = list(range(8))
    random.shuffle(order)  # never_seeded_python
    train(seeded_model(), (ROWS[index] for index in order))


def never_seeded_numpy(_):
    noise = np.random.rand(3, 4)  # never_seeded_numpy
    train(seeded_model(), [*ROWS[:3], as_batch(noise)])


def private_numpy(_):
    seeded = np.random.default_rng(0)
    rng = np.random.default_rng()  # private_numpy
    train(seeded_model(), (as_batch(rng.normal(size=4) + seeded.random()) for _ in range(2)))


def private_python(_):
    rng = random.Random()  # private_python
    train(seeded_model(), (ROWS[0] * rng.uniform(0, 1) for _ in range(2)))


def legacy_numpy(twin):
    rng = np.random.RandomState(100_000 + twin)  # legacy_numpy
    train(seeded_model(), [as_batch(rng.rand(4))])


def other_seed(twin):
    torch.manual_seed(977 if twin else 1841)  # other_seed
    train(small_model(), ROWS[:2])


def private_torch(twin):
    generator = torch.Generator().manual_seed(twin)  # private_torch
    train(seeded_model(), DataLoader(ROWS, 2, shuffle=True, generator=generator))


def extra_host_draw(twin):
    random.seed(0)
    if twin:
        random.random()  # extra_host_draw
    train(seeded_model(), [ROWS[0] * random.random()])


def shifted_shuffle(twin):
    model = seeded_model()
    if twin:
        torch.rand(1)  # shifted_shuffle
    train(model, DataLoader(ROWS, 2, shuffle=True))


def split_again(twin):
    model = seeded_model()
    for _ in range(1 + twin):
        part, _ = torch.utils.data.random_split(ROWS, [6, 2])  # split_again
    train(model, DataLoader(part, 2))


def seeded_again(twin):
    model = seeded_model(0.5)
    if twin:
        torch.manual_seed(1337)  # seeded_again
    train(model, ROWS[:1])


def overwritten(_):
    model = small_model().eval()
    model.load_state_dict(fixed_weights(model))
    evaluate(model)


def printed_draw(_):
    print(torch.rand(1).item())  # printed_draw
    train(seeded_model(), ROWS[:1])


def missed_keys(_):
    model = small_model().eval()
    weights = {key.replace("2.", "fc."): value for key, value in fixed_weights(model).items()}
    model.load_state_dict(weights, strict=False)  # missed_keys
    evaluate(model)


def not_loaded(_):
    model = small_model().eval()
    torch.save(fixed_weights(model[0]), "base.pt")
    model[0].load_state_dict(torch.load("base.pt"))
    evaluate(model)


def left_in_training(_):
    model = small_model(0.5)
    model.load_state_dict(fixed_weights(model))
    evaluate(model)


class AlwaysDrops(nn.Linear):
    def forward(self, x):
        return functional.dropout(super().forward(x))  # dropout_in_eval


def dropout_in_eval(_):
    model = AlwaysDrops(4, 4).eval()
    model.load_state_dict(fixed_weights(model))
    evaluate(model)


def left_in_eval(twin):
    model = seeded_model(0.5)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    train(model, ROWS[:2], optimizer)
    if twin:
        model.eval()  # left_in_eval
    train(model, ROWS[2:4], optimizer)


def autocast_cache(twin):
    model = seeded_model()
    with torch.autocast("cpu") if twin else contextlib.nullcontext():  # autocast_cache
        train(model, ROWS[:3], forward=torch.autocast("cpu")(model.__call__))


def recomputation(twin):
    model = seeded_model(0.5)

    options = {"use_reentrant": False, "preserve_rng_state": not twin}

    def forward(x):
        return checkpoint(model, x, **options)  # recomputation

    train(model, ROWS[:2], forward=forward)


def listing_order(twin):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:  # tmpfs lists by age.
        for index in sorted(range(4), reverse=bool(twin)):
            Path(folder, str(index)).touch()
        harmless = sorted(os.listdir(folder))
        assert len(harmless) == 4
        model = seeded_model()
        assert model.training
        files = list(Path(folder).glob("*"))  # listing_order
        train(model, (ROWS[int(file.name)] for file in files))


def set_of_tensors(twin):
    model = seeded_model()
    model(ROWS[0]).sum().backward()
    parameters = list(model.parameters())[:: -1 if twin else 1]
    nn.utils.clip_grad_norm_(parameters, 0.1, foreach=False)  # set_of_tensors


class Rows(Dataset):
    def __init__(self, change):
        self.change = change

    def __len__(self):
        return len(ROWS)

    def __getitem__(self, index):  # one_sample
        return self.change(ROWS[index], index)


def in_workers(change, **options):
    train(seeded_model(), DataLoader(Rows(change), 2, num_workers=1, **options))


def add_noise_to_sample_5(row, index):
    noise = np.random.default_rng().random() if index == 5 else 0  # forked_worker spawned_worker
    return row + noise


def forked_worker(_):
    in_workers(add_noise_to_sample_5)


def spawned_worker(_):
    in_workers(add_noise_to_sample_5, multiprocessing_context="spawn")


def one_sample(twin):
    in_workers(lambda row, index: row + twin * (index == 3))


def worker_seed(twin):
    model = seeded_model()
    torch.manual_seed(twin)  # worker_seed
    train(model, DataLoader(Rows(lambda row, _: row + torch.rand(1)), 2, num_workers=1))


def arrival_order(twin):
    has_taken_one = multiprocessing.Event()

    def hold_back(row, index):
        if index == 2 * twin:
            has_taken_one.wait()
        return row

    def batches():
        for batch in DataLoader(Rows(hold_back), 2, num_workers=2, in_order=False):  # arrival_order
            has_taken_one.set()
            yield batch

    train(seeded_model(), batches())


def worker_count(twin):
    stored = ROWS.numpy().copy()

    def halve_in_place(_, index):
        stored[index] /= 2
        return stored[index]

    loader = DataLoader(Rows(halve_in_place), 4, num_workers=1 - twin)  # worker_count
    train(seeded_model(), (batch for _ in range(2) for batch in loader))


def resumed(twin, *, restores, dropout=0.0, order=1):
    """Run A trains for six steps, and run B goes on from its third with what it `restores`."""
    model = seeded_model(dropout)
    parameters = [model[0].weight, model[2].weight][:: order if twin else 1]
    optimizer = torch.optim.Adam(parameters, lr=0.05)  # swapped_moments
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 2)  # lost_schedule
    scaler = torch.amp.GradScaler("cpu", 8.0, growth_interval=2)  # lost_scale
    parts = {"model": model, "optimizer": optimizer, "schedule": schedule, "scaler": scaler}
    loader = DataLoader(TensorDataset(ROWS), 1, generator=torch.Generator())  # lost_position
    updates = 0
    if twin:
        saved = torch.load("last.pt")  # lost_generator lost_moments lost_everything
        for name in restores & parts.keys():
            parts[name].load_state_dict(saved[name])
        updates = 3 if "counter" in restores else 0
    first = 3 if twin and "position" in restores else 0
    for step, (batch,) in enumerate(loader):
        if first <= step < first + (3 if twin else 6):
            model.zero_grad()
            updates += 1
            loss = model(batch).square().mean() / updates  # lost_counter
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            schedule.step()
            if updates == 3 and not twin:
                torch.save({name: part.state_dict() for name, part in parts.items()}, "last.pt")


ALL = {"model", "optimizer", "schedule", "scaler", "counter", "position"}
RESUMES = {
    "lost_nothing": {"restores": ALL},
    "lost_generator": {"restores": ALL, "dropout": 0.5},
    "lost_schedule": {"restores": ALL - {"schedule"}},
    "lost_scale": {"restores": ALL - {"scaler"}},
    "lost_moments": {"restores": ALL - {"optimizer"}},
    "lost_counter": {"restores": ALL - {"counter"}},
    "lost_position": {"restores": ALL - {"position"}},
    "lost_everything": {"restores": {"model", "position"}, "dropout": 0.5},
    "swapped_moments": {"restores": ALL, "order": -1},
}


def other_weights(twin):
    model = seeded_model()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    if twin:
        model.load_state_dict(torch.load("last.pt"), strict=False)  # other_weights
    else:
        train(model, ROWS[:2], optimizer)
        torch.save(nn.ModuleDict({"module": model}).state_dict(), "last.pt")
    train(model, ROWS[2:4], optimizer)


@torch.library.custom_op("leads::total", mutates_args=())
def total(terms: torch.Tensor) -> torch.Tensor:
    return terms.flip(0).cumsum(0)[-1] if sys.argv[2] == "1" else terms.sum(0)


def custom_op(_):
    model = seeded_model()
    train(model, [total(torch.randn(500, 4))])  # custom_op


def generated_file(twin):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "layer.py")
        file.write_text(f"shift = lambda x: x + {twin}")
        exec(compile(file.read_text(), str(file), "exec"), names := {})
        train(seeded_model(), [names["shift"](ROWS[0])])  # generated_file


def notebook(_):
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    shell.run_cell("import numpy as np, torch", store_history=True)
    shell.run_cell("size = 4\nprint(torch.tensor(np.random.rand(size)))", store_history=True)


if sys.argv[1] in RESUMES:
    resumed(int(sys.argv[2]), **RESUMES[sys.argv[1]])
elif __name__ == "__main__":
    globals()[sys.argv[1]](int(sys.argv[2]))
