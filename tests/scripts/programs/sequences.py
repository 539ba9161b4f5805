"""A small language model that scores or continues the same texts in many ways.

sequences.py WAY [CHANGE…]. A line that ends in a change's name is where that bug lies.
"""

import sys

import torch
import torch.nn.functional as F
from torch import nn

WAY, *CHANGES = sys.argv[1:]
WIDTH, HEADS, WORDS = 32, 4, 50
TEXTS = [[1, 17, 42, 8, 33], [1, 5, 21, 39, 7, 12, 26, 44], [1, 9, 30]]


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, x, allowed, cache):
        q, k, v = self.mix(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        if cache is not None:
            if self in cache:
                k, v = (torch.cat(pair, 2) for pair in zip(cache[self], (k, v), strict=True))
            cache[self] = k, v
        y = F.scaled_dot_product_attention(q, k, v, allowed)  # attention
        return self.out(y.transpose(1, 2).flatten(2))


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(WIDTH), Attention()
        self.up, self.act, self.down = nn.Linear(WIDTH, 48), nn.GELU(), nn.Linear(48, WIDTH)

    def forward(self, x, allowed, cache):
        x = x + self.attention(self.norm(x), allowed, cache)
        return x + self.down(self.act(self.up(x)))


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.places = nn.Embedding(WORDS, WIDTH), nn.Embedding(64, WIDTH)
        self.blocks = nn.ModuleList([Block(), Block()])
        self.head = nn.Linear(WIDTH, WORDS)

    def forward(self, ids, positions, allowed, mask=None, cache=None, last=None):
        x = self.words(ids) + self.places(positions)
        allowed = allowed if mask is None else allowed & mask[:, None, None]
        for block in self.blocks:
            x = block(x, allowed, cache)
        return self.head(x[:, -last:] if last else x)


def causal(length, start=0):
    return torch.ones(length, length, dtype=torch.bool).tril()[start:]


def whole(ids, **options):
    return model(ids, torch.arange(ids.shape[1]), causal(ids.shape[1]), **options)


def single():
    texts = [text[1:] if "no_start" in CHANGES else text for text in TEXTS]
    return [whole(torch.tensor([text]))[0] for text in texts]


def left():
    ids = torch.tensor([[0] * (8 - len(text)) + text for text in TEXTS])
    positions = ((ids != 0).cumsum(1) - 1).clamp(min=0)
    if "unshifted" in CHANGES:
        positions = torch.arange(8)[None]  # unshifted
    logits = model(ids, positions, causal(8), mask=None if "unmasked" in CHANGES else ids != 0)
    return [row[-len(text) :] for row, text in zip(logits, TEXTS, strict=True)]


def right():
    ids = torch.tensor([text + [0] * (8 - len(text)) for text in TEXTS])
    logits = whole(ids, mask=ids != 0)
    if "at_padding" in CHANGES:
        return [row[-len(text) :] for row, text in zip(logits, TEXTS, strict=True)]
    return [row[: len(text)] for row, text in zip(logits, TEXTS, strict=True)]


def packed():
    lengths = list(map(len, TEXTS))
    positions = torch.cat([torch.arange(length) for length in lengths])
    allowed = (
        causal(sum(lengths)) if "leaky" in CHANGES else torch.block_diag(*map(causal, lengths))
    )
    return model(torch.tensor([sum(TEXTS, [])]), positions, allowed)[0].split(lengths)  # noqa: RUF017


def choose(logits):
    if "samples" not in CHANGES:
        return logits.argmax(-1, keepdim=True)
    temperature = 3.0 if "hot" in CHANGES else 0.5
    chances = (logits / temperature).softmax(-1)  # hot
    return torch.multinomial(chances, 1)  # reseeded


def generate(cache):
    ids = torch.tensor(TEXTS[:1])
    for step in range(3 if "short" in CHANGES else 6):
        length = ids.shape[1]
        start = length - 1 if cache else 0
        positions = torch.arange(start, length)
        if "stuck" in CHANGES and step >= 3:
            positions = positions - 1  # stuck
        logits = model(ids[:, start:], positions, causal(length, start), cache=cache, last=1)
        ids = torch.cat([ids, choose(logits[:, -1].float())], 1)
    print(ids.tolist())


def train():
    optimizer = torch.optim.SGD(model.parameters(), 0.05)
    scaler = torch.amp.GradScaler("cpu", enabled="scaled" in CHANGES)
    for _ in range(3):
        pairs = zip(globals()[WAY](), TEXTS, strict=True)
        losses = [
            F.cross_entropy(each[:-1], torch.tensor(text[1:]), reduction="none")
            for each, text in pairs
        ]
        if "by_text" in CHANGES:
            loss = torch.stack([each.mean() for each in losses]).mean()  # by_text
        else:
            loss = torch.cat(losses).mean()
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()


torch.manual_seed(0)
model = Model()
if "turned" in CHANGES:
    weight = model.blocks[1].attention.out.weight
    weight.data = weight.data.T.contiguous()  # turned
if "eps" in CHANGES:
    model.blocks[1].norm.eps = 1e-3  # eps
if "tanh" in CHANGES:
    model.blocks[0].act.approximate = "tanh"
if "bfloat16" in CHANGES:
    model.bfloat16()
if "only_narrow" in CHANGES:
    assert model.head.weight.dtype is torch.bfloat16
if "reseeded" in CHANGES:
    torch.manual_seed(1)
if "trains" in CHANGES:
    train()
else:
    with torch.inference_mode():
        if WAY in ("cached", "uncached"):
            generate({} if WAY == "cached" else None)
        else:
            for logits in globals()[WAY]():
                print(logits[-1, :3].tolist())
