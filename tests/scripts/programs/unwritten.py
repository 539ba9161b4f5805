"""Ops like flash-attn's, which return memory that they leave unwritten.

With the argument "races", the backward op also races. With "used", the seed does get used.
"""

import os
import sys

import torch
from torch import Tensor, nn

IS_B = os.environ.get("SIDE") == "b"


@torch.library.custom_op("fused::attention", mutates_args=())
def forward(query: Tensor) -> tuple[Tensor, Tensor]:
    return query * 2, query.new_full((2,), float(IS_B))


@torch.library.custom_op("fused::attention_backward", mutates_args=("of_query",))
def backward(of_output: Tensor, seed: Tensor, of_query: Tensor) -> Tensor:
    of_query.copy_(of_output * (2 + 2**-22 * (IS_B and sys.argv[1] == "races")))
    return of_output.new_full((7,), float(IS_B))


class Attention(torch.autograd.Function):
    @staticmethod
    def forward(context, query):
        output, seed = forward(query)
        context.save_for_backward(seed)
        return output + seed.sum() if sys.argv[1] == "used" else output

    @staticmethod
    def backward(context, of_output):
        of_query = torch.zeros_like(of_output)
        backward(of_output, context.saved_tensors[0].clone(), of_query)
        return of_query


torch.manual_seed(0)
model = nn.Linear(8, 8)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for _ in range(2):
    Attention.apply(model(torch.randn(4, 8))).sin().sum().backward()
    optimizer.step()
