"""Reproducible GPU training that uses one of CUDA's features, or several in turn.

Each makes two steps, and prints a digest of its weights to compare with a run that has no probe.
"""

import hashlib
import sys

import torch
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint


def learn(optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def perceptron():
    return nn.Sequential(nn.Linear(32, 64), nn.ReLU(), nn.Dropout(), nn.Linear(64, 32)).cuda()


def batch():
    return torch.randn(48, 32, device="cuda")


def convolutions_with_a_scaler():
    """The first step overflows, and is skipped."""
    layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(True), nn.Conv2d(8, 8, 3, groups=8)
    model = nn.Sequential(*layers).cuda().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    scaler = torch.amp.GradScaler(init_scale=16)
    for blow_up in (float("nan"), 1):
        with torch.autocast("cuda"):
            loss = model(torch.randn(2, 3, 16, 16).cuda()).softmax(1).square().mean()
        optimizer.zero_grad()
        scaler.scale(loss * blow_up).backward()
        scaler.step(optimizer)
        scaler.update()
    return model


def every_attention():
    """With one block of keys, no backward races. The saved tensors take a trip to the host."""
    model = nn.Linear(64, 3 * 64).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    backends = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.FLASH_ATTENTION]
    backends += [SDPBackend.CUDNN_ATTENTION] * (torch.cuda.get_device_capability() >= (9, 0))
    for dropout in (0, 0.125):
        # With more heads, the efficient backward reads past an output that was saved on the host.
        parts = model(torch.randn(2, 1, 64, 64, device="cuda")).half().chunk(3, -1)
        loss = 0
        for backend in backends:
            with sdpa_kernel(backend), torch.autograd.graph.save_on_cpu(pin_memory=True):
                loss += functional.scaled_dot_product_attention(*parts, dropout_p=dropout).mean()
        learn(optimizer, loss)
    return model


def prefetching_and_offloading():
    model = perceptron()
    optimizer = torch.optim.Adam(model.parameters())
    side = torch.cuda.Stream()
    # No op waits for this copy: the stream that brings it back is the one that wrote it.
    parked = model.offloaded = nn.Buffer(torch.zeros(64, 32).pin_memory())
    loader = torch.utils.data.DataLoader(torch.randn(96, 32), 48, pin_memory=True, num_workers=1)
    for on_host in loader:
        with torch.cuda.stream(side):
            x = on_host.cuda(non_blocking=True)
        torch.cuda.current_stream().wait_stream(side)
        x.record_stream(torch.cuda.current_stream())
        parked.copy_(model[0].weight.detach(), non_blocking=True)
        loss = (
            model(x).square().mean()
            + (parked.to("cuda", torch.half, non_blocking=True) * model[0].weight).mean()
        )
        logged = loss.detach().to("cpu", torch.float64, non_blocking=True)
        learn(optimizer, loss)
        torch.cuda.synchronize()
        print(logged.exp().item())
    return model


def two_devices_and_the_host():
    """Backward then runs on three threads at once."""
    last = torch.device("cuda", torch.cuda.device_count() - 1)
    towers = nn.ModuleList([perceptron(), perceptron().to(last), perceptron().cpu()])
    optimizer = torch.optim.SGD(towers.parameters(), lr=0.1)
    for _ in range(2):
        inputs = batch(), batch().to(last), batch().cpu()
        losses = [tower(tower(x)).mean().cuda() for tower, x in zip(towers, inputs, strict=True)]
        learn(optimizer, sum(losses))
    return towers


def recurrence_and_checkpoints():
    model = nn.ModuleList([nn.LSTM(32, 32), nn.GRU(32, 32), nn.RMSNorm(32), perceptron()]).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for reentrant in (False, True):
        hidden = model[2](model[1](model[0](batch()[:3, None])[0])[0])
        learn(optimizer, checkpoint(model[3], hidden, use_reentrant=reentrant).square().mean())
    return model


def sparse_gradients_and_overwrites():
    model = nn.Embedding(50, 32, sparse=True).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(2):
        rows = torch.randperm(50, device="cuda")[:20]
        hidden, out = model(rows), torch.empty(20, 32, device="cuda")
        out[torch.arange(20, device="cuda")] = hidden
        learn(optimizer, out.square().mean())
    return model


def warmed_up(work):
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        work()
    torch.cuda.current_stream().wait_stream(side)


def a_whole_step_in_a_graph():
    model, x = perceptron(), batch()
    optimizer = torch.optim.Adam(model.parameters(), capturable=True)
    warmed_up(lambda: learn(optimizer, model(x).square().mean()))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        learn(optimizer, model(x).square().mean())
    graph.replay()
    return model


def a_graph_that_accumulates():
    model, x = perceptron(), batch()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    warmed_up(lambda: model(x).mean().backward())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model(x).mean().backward()
    for _ in range(2):
        for _ in range(3):
            x.copy_(batch())
            graph.replay()
        optimizer.step()
        optimizer.zero_grad(set_to_none=False)
    return model


def graphs_that_take_turns_in_one_pool():
    model, x, pool = perceptron(), batch(), torch.cuda.graph_pool_handle()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    warmed_up(lambda: model(x).mean().backward())
    for _ in range(2):
        for _ in range(2):
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool):
                model(x).mean().backward()
            graph.replay()
            graph.reset()
        optimizer.step()
    return model


def graphed_callables():
    model = nn.Sequential(perceptron(), nn.Linear(32, 1).cuda())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    torch.cuda.make_graphed_callables(model[0], (batch(),))
    for _ in range(2):
        learn(optimizer, model(batch()).square().mean())
    return model


def a_triton_kernel_that_fills_part_of_its_output():
    from triton_kernel import doubled

    model = perceptron()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(2):
        hidden = model(batch())
        learn(optimizer, (hidden * doubled(hidden.detach())).mean())
    return model


def results_that_stay_unwritten():
    model = nn.EmbeddingBag(10, 12, mode="mean", include_last_offset=True).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    words, offsets = torch.arange(6).cuda(), torch.tensor([0, 2, 6]).cuda()
    labels = torch.zeros(2, 2, 2, dtype=torch.long).cuda()
    for _ in range(2):
        scores = model(words, offsets).view(2, 3, 2, 2)
        learn(optimizer, functional.cross_entropy(scores, labels, reduction="none").mean())
    return model


def a_paged_optimizer():
    from paged_optimizer import PagedOptimizer

    model = nn.Linear(32, 32, bias=False).cuda()
    optimizer = PagedOptimizer(model.parameters())
    for _ in range(2):
        learn(optimizer, model(batch()).square().mean())
    return model


def compiled_attention():
    model = nn.Linear(64, 64, bias=False).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    fast = torch.compile(lambda x: functional.scaled_dot_product_attention(model(x), x, x).sin())
    for _ in range(2):
        learn(optimizer, fast(torch.randn(2, 2, 32, 64, device="cuda")).mean())
    return model


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = True
    torch.backends.fp32_precision = "tf32"
    for name in sys.argv[1:]:
        state = globals()[name]().state_dict().values()
        print(name, hashlib.sha256(repr([each.tolist() for each in state]).encode()).hexdigest())
