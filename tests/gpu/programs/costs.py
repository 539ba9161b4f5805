"""Prints what some work asks of the simulated GPU, as JSON. The argument names the work."""

import ctypes
import json
import sys

import torch
from torch.nn import functional


def cost_of(work):
    read = ctypes.CDLL(None).twinrun_simulated_counts
    read.restype = ctypes.c_char_p
    torch.cuda.synchronize()
    before = json.loads(read())
    work()
    asked = json.loads(read())
    torch.cuda.synchronize()
    after = json.loads(read()) | {"waits": asked["waits"]}
    return {name: count - before[name] for name, count in after.items()}


def one_output_used_often():
    image = torch.randn(4, 64, 32, 32).cuda().to(memory_format=torch.channels_last)

    def work():
        output = image.neg()
        for _ in range(10):
            output.amax()

    return cost_of(work) | {"bytes": image.nbytes}


def overwriting():
    cells, values = torch.randint(9, (5000,)).cuda(), torch.randn(5000).cuda()
    return cost_of(lambda: torch.zeros(9, device="cuda").index_put_((cells,), values))


def switchable_ops():
    """Twice as they are, and then from a graph, which must give the same bits."""
    image = torch.randn(2, 4, 12, 12).cuda().requires_grad_()
    filters, grid = torch.randn(4, 4, 4, 4).cuda(), torch.randn(2, 9, 9, 2).cuda()
    cells, labels = torch.randint(3, (5000,)).cuda(), torch.randint(4, (2, 12, 12)).cuda()
    values, one = torch.randn(5000).cuda(), torch.tensor(1.0)

    def work():
        parts = [
            functional.interpolate(image, 50, mode="bicubic"),
            functional.pad(image, (3, 3, 3, 3), "reflect"),
            functional.conv_transpose2d(image, filters, stride=2),
            functional.grid_sample(image, grid, align_corners=False),
            functional.max_unpool2d(*functional.max_pool2d(image, 3, 1, return_indices=True), 3, 1),
            functional.nll_loss(image, labels),
            values[:3].index_add(0, cells, values),
            values[:3].index_put((cells,), values),
            values[:3].index_put((cells,), one, accumulate=True),
        ]
        total = sum(part.sin().sum() for part in parts)
        return torch.cat([total[None], torch.autograd.grad(total, image)[0].flatten()]).detach()

    first = work()
    cost = cost_of(work)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = work()
    of_replay = cost_of(graph.replay)
    return cost | {"replay_is_equal": captured.equal(first), "replay_uploads": of_replay["uploads"]}


def index_out_of_range():
    cells = torch.tensor([0, 3] * 20).cuda()
    torch.zeros(3).cuda().index_add_(0, cells, torch.ones(40).cuda())
    torch.cuda.synchronize()


torch.manual_seed(0)
print(json.dumps(globals()[sys.argv[1]]()))
