"""Describes an attention in terms that do not depend on its backend or on the form of its mask."""

from __future__ import annotations

from typing import NamedTuple

import torch

from twinrun.probe.internals import is_plain
from twinrun.versions.schemas import Arguments
from twinrun.versions.trace import Call

ATTENTION = "aten::scaled_dot_product_attention"
_MASKED = -1e3  # A score below this has been masked.


class Attention(NamedTuple):
    arguments: Arguments
    mask: torch.Tensor | None
    attended: torch.Tensor | None


def count_attended(scores: torch.Tensor, call: Call | None) -> torch.Tensor | None:
    """For each cell, how many keys an average head may attend to. Takes the scores or a mask."""
    if call is None or scores.ndim < 3 or scores.shape[-2] != call.length:
        return None
    if len(scores) % call.rows != 0:
        return None
    allowed = scores > _MASKED if scores.is_floating_point() else scores
    of_heads = allowed.sum(-1).reshape(call.rows, -1, call.length)
    return of_heads.sum(1) // of_heads.shape[1]


def describe_attention(given: Arguments, call: Call | None) -> Attention:
    """Takes the arguments of `scaled_dot_product_attention`."""
    query, key, mask = given["query"], given["key"], given["attn_mask"]
    scale = query.shape[-1] ** -0.5 if given["scale"] is None else given["scale"]
    arguments = {"scale": scale, "is_causal": given["is_causal"], "dropout_p": given["dropout_p"]}
    if not is_plain(query) or not (mask is None or is_plain(mask)):
        return Attention(arguments, None, None)
    allowed = mask
    if allowed is None:
        allowed = query.new_ones(query.shape[-2], key.shape[-2], dtype=torch.bool)
        allowed = allowed.tril() if given["is_causal"] else allowed
    shape = torch.broadcast_shapes(allowed.shape, (*query.shape[:-1], key.shape[-2]))
    return Attention(arguments, mask, count_attended(allowed.expand(shape), call))
