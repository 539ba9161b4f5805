"""Scores text with a pretrained language model: inference.py MODEL DTYPE WAY [BUG]

MODEL is a name on the Hugging Face hub, or "tiny" for a small Llama with random weights. The ways
come in pairs that must agree, and each prints log-probabilities.
"""

import sys

import torch
import transformers

PROMPTS = ["The capital of France is", "When the rain had stopped, the two children went out to"]
NEW_TOKENS = 6


def load(name, dtype):
    if name != "tiny":
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
        return model, tokenizer, [tokenizer(prompt).input_ids for prompt in PROMPTS]
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4}
    config = transformers.LlamaConfig(
        vocab_size=99, num_hidden_layers=2, initializer_range=0.1, eos_token_id=None, **sizes
    )
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=dtype)
    return model, None, [list(range(11, 16)), list(range(30, 41))]


def generated(model, prompts, _bug):
    out = model.generate(
        torch.tensor(prompts[:1]),
        attention_mask=torch.ones(1, len(prompts[0]), dtype=torch.long),
        max_new_tokens=NEW_TOKENS,
        min_new_tokens=NEW_TOKENS,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
    )
    # The trainer reads the completion from this file, as it would get it from a sampler.
    torch.save(out.sequences, "completion.pt")
    return torch.stack(out.logits, 1), out.sequences[:, -NEW_TOKENS:]


def scored(model, _prompts, bug):
    tokens = torch.load("completion.pt")
    positions = torch.arange(tokens.shape[1])[None]
    if bug:  # The completion's positions start one too late.
        positions[:, -NEW_TOKENS:] += 1  # late_positions
    mask = torch.ones_like(tokens)
    logits = model(tokens, attention_mask=mask, position_ids=positions).logits
    return logits[:, -NEW_TOKENS - 1 : -1], tokens[:, -NEW_TOKENS:]


def single(model, prompts, _bug):
    tokens = torch.tensor(prompts[:1])
    return model(tokens).logits[:, :-1], tokens[:, 1:]


def padded(model, prompts, bug):
    width, length = max(map(len, prompts)), len(prompts[0])
    tokens = torch.tensor([[1] * (width - len(prompt)) + prompt for prompt in prompts])
    mask = torch.tensor([[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts])
    positions = (mask.cumsum(1) - 1).clamp(min=0)
    logits = model(
        tokens, attention_mask=torch.ones_like(mask) if bug else mask, position_ids=positions
    ).logits
    return logits[:1, -length:-1], tokens[:1, 1 - length :]


def with_adapters(model):
    import peft

    is_gpt2 = model.config.model_type == "gpt2"
    config = peft.LoraConfig(
        r=4,
        lora_alpha=8,
        target_modules=["c_attn"] if is_gpt2 else ["q_proj", "v_proj"],
        fan_in_fan_out=is_gpt2,
    )
    adapted = peft.get_peft_model(model, config).eval()
    for name, weight in adapted.named_parameters():
        if "lora_B" in name:
            weight.copy_(0.02 * torch.randn(weight.shape))
    return adapted


def unmerged(model, prompts, _bug):
    return single(with_adapters(model), prompts, None)


def merged(model, prompts, bug):
    adapted = with_adapters(model)
    if bug:  # The third adapter is merged with a scale that is 2% off.
        layers = [each for each in adapted.modules() if hasattr(each, "lora_A")]
        layers[2].scaling["default"] *= 1.02
    return single(adapted.merge_and_unload(), prompts, None)


if __name__ == "__main__":
    name, dtype, way, *bug = sys.argv[1:]
    torch.manual_seed(0)
    model, tokenizer, prompts = load(name, getattr(torch, dtype))
    with torch.no_grad():
        logits, tokens = globals()[way](model.eval(), prompts, bug)
        print(logits.float().log_softmax(-1).gather(-1, tokens[..., None]).flatten().tolist())
