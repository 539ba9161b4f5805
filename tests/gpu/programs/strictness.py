"""Makes the mistakes that CUDA punishes, and asserts that each is. It ends with a crash."""

import ctypes
import threading

import torch


def fails(work, words):
    try:
        work()
    except RuntimeError as error:
        return words in str(error)
    return False


assert torch.cuda.device_count() == 2
assert torch.empty(1000, dtype=torch.uint8, device="cuda").unique().numel() > 100
ones = torch.ones(1000, device="cuda")
assert fails(lambda: ones + ones.to("cuda:1"), "same device")
assert fails(lambda: ones + ones.cpu(), "same device")

# A copy to the host arrives when the host has waited for its stream, and for no other.
side = torch.cuda.Stream()
late = ones.to("cpu", non_blocking=True)
side.synchronize()
assert not late.eq(1).any()
torch.cuda.current_stream().synchronize()
assert late.eq(1).all()

# A copy on another stream runs only if that stream is waited for.
with torch.cuda.stream(side):
    early = late.fill_(7).cuda(non_blocking=True)
assert not early.eq(7).any()
torch.cuda.current_stream().wait_stream(side)
assert early.eq(7).all()

threads = []
weight = ones.clone().requires_grad_()
weight.register_hook(lambda _: threads.append(threading.get_ident()))
weight.sum().backward()
assert threads != [threading.get_ident()]

attended = torch.ops.aten._scaled_dot_product_efficient_attention
seeds = [attended(*[ones[:64].view(1, 1, 8, 8)] * 3, None, True)[2] for _ in range(2)]
assert seeds[0] != seeds[1]

# A capture runs nothing, and each replay reads its inputs and draws anew.
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    noise = torch.rand(1000, device="cuda") + ones.add_(1)
assert ones.eq(1).all()
replays = [(graph.replay(), noise.clone())[1] for _ in range(2)]
assert [each.floor().unique().item() for each in replays] == [2, 3]
assert not replays[0].frac().allclose(replays[1].frac(), atol=1e-3)


def wait_in_a_capture():
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        ones.sum().item()


assert fails(wait_in_a_capture, "capture")
print("all punished", flush=True)
ctypes.string_at(ones.data_ptr(), 4)
