"""Ranks pass tensors in the way that the argument names. Only rank 1 has an op that races."""

import atexit
import os
import sys

import torch
import torch.distributed.tensor
from torch import distributed, nn

distributed.init_process_group(
    "gloo",
    init_method=f"file://{os.environ['COMMON_FOLDER']}/{os.environ['SIDE']}",
    rank=int(os.environ["RANK"]),
    world_size=3,
)
RANK, LAST = distributed.get_rank(), distributed.get_world_size() - 1


@torch.library.custom_op("test::racing_sum", mutates_args=())
def racing_sum(x: torch.Tensor) -> torch.Tensor:
    return x * (1 + 2**-20 * (os.environ["SIDE"] == "b"))


def own_values(x=None):
    x = torch.ones(6, 6) if x is None else x
    return racing_sum(x) if RANK == 1 else x


def pipeline(model):
    """A middle stage sends and receives twice as often as the others."""
    x, gradient = torch.ones(6, 6), torch.ones(6, 6)
    if RANK > 0:
        distributed.recv(x, RANK - 1)
    y = model(x.requires_grad_())
    if RANK < LAST:
        distributed.send(y.detach(), RANK + 1)
        distributed.recv(gradient, RANK + 1)
    y.backward(own_values(gradient))
    if RANK > 0:
        distributed.send(x.grad, RANK - 1)


def schedule(model):
    """PyTorch's own stages first run on stand-ins, to learn their shapes."""
    from torch.distributed.pipelining import PipelineStage, Schedule1F1B

    model.register_forward_hook(lambda _module, _inputs, output: output * own_values()[:2])
    stage = PipelineStage(model, RANK, LAST + 1, torch.device("cpu"))
    batch = [torch.ones(6, 6)] if RANK == 0 else []
    target = torch.ones(6, 6) if RANK == LAST else None
    Schedule1F1B(stage, 3, loss_fn=nn.functional.mse_loss).step(*batch, target=target)


def ring(model):
    """Every rank asks for its neighbour's values before it has computed its own."""
    x = torch.zeros(6, 6)
    arrival = distributed.irecv(x, (RANK + 1) % (LAST + 1))
    distributed.isend(own_values() * 2, (RANK - 1) % (LAST + 1)).wait()
    arrival.wait()
    model(x).sum().backward()


def any_sender(model):
    x = own_values()
    if RANK == 0:
        distributed.recv(x)
    elif RANK == 1:
        distributed.send(x, 0)
    model(x).sum().backward()


def subgroups(model):
    """Ranks 0 and 2 make one collective more than rank 1 does."""
    others, x = distributed.new_group([0, 2]), torch.ones(6, 6)
    if RANK != 1:
        distributed.all_reduce(x, group=others)
    x = own_values(x + 1)
    distributed.all_reduce(x)
    model(x).sum().backward()


def inside_an_op(model):
    """On CUDA, DTensor moves its shards from one dimension to another with this op."""
    group = distributed.group.WORLD.group_name
    model(
        torch.ops._dtensor.shard_dim_alltoall(own_values(), 0, 1, group).view(6, 6)
    ).sum().backward()


torch.manual_seed(0)
layer = nn.Linear(6, 6)
optimizer = torch.optim.SGD(layer.parameters(), lr=0.1)
globals()[sys.argv[1]](layer)
optimizer.step()
distributed.barrier()

# Without Python's shutdown, in which gloo's threads now and then abort the process.
atexit._run_exitfuncs()
os._exit(0)
