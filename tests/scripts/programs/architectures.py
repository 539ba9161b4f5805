"""Trains a model of timm or Transformers, with any changes: architectures.py MODEL [CHANGE…]

The changes are the functions below. Those with an argument are given as NAME=ARGUMENT.
"""

import sys
from contextlib import nullcontext
from types import SimpleNamespace

import torch
import torch.nn.functional as F
from torch import nn

BATCH, TOKENS, VOCABULARY, CLASSES = 8, 32, 512, 10
VISION = {
    "resnet": ("resnet18", {"zero_init_last": False}),
    "mobilenet": ("mobilenetv2_050", {}),
    "efficientnet": ("efficientnet_b0", {}),
    "convnext": ("convnext_atto", {}),
    "vit": ("vit_tiny_patch16_224", {"img_size": 64, "depth": 6}),
    "swin": ("swin_tiny_patch4_window7_224", {"img_size": 64, "embed_dim": 48, "window_size": 4}),
}
SIZES = {"hidden_size": 128, "num_hidden_layers": 4, "num_attention_heads": 4}
TEXT = {
    "gpt2": ("CausalLM", SIZES),
    "llama": ("CausalLM", SIZES | {"intermediate_size": 256, "num_key_value_heads": 2}),
    "mixtral": ("CausalLM", SIZES | {"intermediate_size": 128, "num_key_value_heads": 2}),
    "bert": ("MaskedLM", SIZES | {"intermediate_size": 256}),
    "t5": ("Seq2SeqLM", SIZES | {"d_ff": 256, "d_kv": 32, "decoder_start_token_id": 0}),
}


def build(name):
    """Returns the model, and a function that makes a batch."""
    if name in VISION:
        import timm

        model = timm.create_model(VISION[name][0], num_classes=CLASSES, **VISION[name][1])
        return model, lambda: (torch.randn(BATCH, 3, 64, 64), torch.randint(CLASSES, [BATCH]))
    import transformers

    task, sizes = TEXT[name]
    config = transformers.AutoConfig.for_model(name, vocab_size=VOCABULARY, **sizes)
    for setting, value in config.to_dict().items():
        if "drop" in setting and isinstance(value, float):
            setattr(config, setting, 0.0)
    config.use_cache = False
    model = getattr(transformers, f"AutoModelFor{task}").from_config(config)
    return model, lambda: (torch.randint(1, VOCABULARY, [BATCH, TOKENS]),) * 2


def loss_of(run, inputs, targets):
    if inputs.is_floating_point():
        logits = run.call(inputs.to(run.dtype, memory_format=run.memory_format))
        return F.cross_entropy(logits, targets, label_smoothing=run.smoothing)
    return run.call(input_ids=inputs, labels=targets).loss


def train(name, changes):
    torch.manual_seed(0)
    model, make_batch = build(name)
    for module in model.modules():
        if hasattr(module, "drop_prob"):
            module.drop_prob = 0.0
    run = SimpleNamespace(
        model=model.train(),
        call=model,
        steps=6,
        dtype=torch.float32,
        memory_format=torch.contiguous_format,
        context=nullcontext,
        parts=1,
        divides=True,
        zeroes=True,
        smoothing=0.0,
        drop_after=4,
        optimizer=torch.optim.AdamW,
        settings={"lr": 1e-4},
        groups=lambda: list(run.model.parameters()),
    )
    batches = [make_batch() for _ in range(run.steps)]
    for change in changes:
        function, *argument = change.split("=")
        globals()[function](run, *argument)
    optimizer = run.optimizer(run.groups(), **run.settings)
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimizer, [run.drop_after])
    for inputs, targets in batches:
        if run.zeroes:
            optimizer.zero_grad()
        for part in zip(inputs.chunk(run.parts), targets.chunk(run.parts), strict=True):
            with run.context():
                loss = loss_of(run, *part)
            (loss / run.parts if run.divides and run.parts > 1 else loss).backward()
        optimizer.step()
        schedule.step()


def put(run, name, module):
    owner, _, own = name.rpartition(".")
    setattr(run.model.get_submodule(owner), own, module)


# These change only the rounding, or are given to both runs.


def sgd(run):
    run.optimizer, run.settings = torch.optim.SGD, {"lr": 0.01, "momentum": 0.9}


def bfloat16(run):
    run.context = lambda: torch.autocast("cpu", torch.bfloat16)


def float64(run):
    run.model.double()
    run.dtype = torch.float64


def channels_last(run):
    run.model.to(memory_format=torch.channels_last)
    run.memory_format = torch.channels_last


def without_onednn(_run):
    torch.backends.mkldnn.enabled = False


def compiled(run):
    run.call = torch.compile(run.model)


def accumulated(run):
    run.parts = 4


def fused_optimizer(run):
    run.settings["fused"] = True


def attention_by_hand(run):
    if hasattr(run.model, "set_attn_implementation"):
        run.model.set_attn_implementation("eager")
    for module in run.model.modules():
        if hasattr(module, "fused_attn"):
            module.fused_attn = not module.fused_attn


class NormByHand(nn.Module):
    def __init__(self, norm):
        super().__init__()
        self.scale, self.shift, self.eps = norm.weight, norm.bias, norm.eps

    def forward(self, x):
        centred = x - x.mean(-1, keepdim=True)
        variance = centred.square().mean(-1, keepdim=True)
        return centred * torch.rsqrt(variance + self.eps) * self.scale + self.shift


def norms_by_hand(run):
    for name, module in list(run.model.named_modules()):
        if isinstance(module, nn.LayerNorm):
            put(run, name, NormByHand(module))


def linear_of(weight, bias):
    layer = nn.Linear(*reversed(weight.shape), device="meta")
    layer.weight, layer.bias = nn.Parameter(weight.clone()), nn.Parameter(bias.clone())
    return layer


class ThreeProjections(nn.Module):
    def __init__(self, fused):
        super().__init__()
        self.q, self.k, self.v = map(linear_of, fused.weight.chunk(3), fused.bias.chunk(3))

    def forward(self, x):
        return torch.cat([self.q(x), self.k(x), self.v(x)], -1)


def split_projections(run):
    for name, module in list(run.model.named_modules()):
        if name.endswith(".qkv"):
            put(run, name, ThreeProjections(module))


def transposed_weights(run):
    for name, module in list(run.model.named_modules()):
        if type(module).__name__ == "Conv1D":
            put(run, name, linear_of(module.weight.T.contiguous(), module.bias))


def wrapped(run):
    run.call = nn.Sequential(nn.Identity(), run.model)


# These are bugs. Each takes the module that it is planted in, if it is in one.


def other_eps(run, name):
    norm = run.model.get_submodule(name)
    setting = "eps" if hasattr(norm, "eps") else "variance_epsilon"
    setattr(norm, setting, getattr(norm, setting) * 10 + 1e-6)


def tanh_gelu(run, name):
    put(run, name, nn.GELU("tanh"))


def relu(run, name):
    put(run, name, nn.ReLU())


def other_scale(run, name):
    attention = run.model.get_submodule(name)
    setting = "scaling" if hasattr(attention, "scaling") else "scale"
    setattr(attention, setting, getattr(attention, setting) ** 2)


def no_mask(run, name):
    run.model.get_submodule(name).is_causal = False


def detached(run, name):
    module = run.model.get_submodule(name)
    forward = module.forward
    module.forward = lambda x, *others, **keywords: forward(x.detach(), *others, **keywords)


def frozen(run, name):
    run.model.get_submodule(name).requires_grad_(False)


def in_eval(run, name):
    run.model.get_submodule(name).eval()


def other_momentum(run, name):
    run.model.get_submodule(name).momentum = 0.01


def reflected(run, name):
    run.model.get_submodule(name).padding_mode = "reflect"


def turned_weight(run, name):
    weight = run.model.get_submodule(name).weight
    weight.data = weight.data.T.contiguous()


def dropout(run, name):
    run.model.get_submodule(name).p = 0.1


def smoothed(run):
    run.smoothing = 0.01


def undivided(run):
    run.divides = False


def never_zeroed(run):
    run.zeroes = False


def late_drop(run):
    run.drop_after += 1


def setting(run, name, value):
    run.settings[name] = float(value)


if __name__ == "__main__":
    train(sys.argv[1], sys.argv[2:])
