"""What `transformers` and PEFT make of models, for the built-in trainer to be held against.

hf_models.py make OUT          writes small random models of each kind
hf_models.py score CASES.json  prints each case's token ids and log-probs, from one padded batch
"""

import json
import sys
from pathlib import Path

import tiny
import torch
from peft import AutoPeftModelForCausalLM
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

LLAMA3 = dict(
    rope_type="llama3",
    rope_theta=500.0,
    factor=8.0,
    low_freq_factor=1.0,
    high_freq_factor=4.0,
    original_max_position_embeddings=32,
)
WITH_TOOLS = (
    "{% if tools is not none %}{{ tools | tojson }}{% endif %}{% if brief %}Be brief.{% endif %}"
)
KINDS = {
    "qwen2-bf16": ("qwen2", torch.bfloat16, "1GB", {"tie_word_embeddings": True}),
    "llama3-fp16-shards": ("llama", torch.float16, "50KB", {"rope_parameters": LLAMA3}),
}


def make(out):
    tokenizer = tiny.make_tokenizer(WITH_TOOLS + tiny.CHATML)
    for name, (kind, dtype, shard, settings) in KINDS.items():
        torch.manual_seed(0)
        sizes = dict(hidden_size=32, intermediate_size=48, num_hidden_layers=2)
        heads = dict(num_attention_heads=4, num_key_value_heads=2)
        ends = dict(eos_token_id=tokenizer.eos_token_id, bos_token_id=None)
        config = AutoConfig.for_model(
            kind, vocab_size=len(tokenizer) + 3, **sizes, **heads, **ends, **settings
        )
        model = AutoModelForCausalLM.from_config(config)
        for weight in model.parameters():
            weight.data += 0.2 * torch.randn_like(weight)
        model.to(dtype).save_pretrained(Path(out) / name, max_shard_size=shard)
        tokenizer.save_pretrained(Path(out) / name)
        # Qwen2's class brings its own way of splitting text, which its real files hold too.
        AutoTokenizer.from_pretrained(Path(out) / name).save_pretrained(Path(out) / name)


def scored(name, rows):
    is_adapter = (Path(name) / "adapter_config.json").exists()
    kind = AutoPeftModelForCausalLM if is_adapter else AutoModelForCausalLM
    model = kind.from_pretrained(name, dtype=torch.float32).eval()
    tokenizer = AutoTokenizer.from_pretrained(name)

    assert tokenizer.eos_token is not None, name

    def ids_of(prompt, fields=None):
        if isinstance(prompt, str):
            return tokenizer.encode(prompt)
        given = {"tools": fields["tools"], **fields["chat_template_kwargs"]} if fields else {}
        chat = tokenizer.apply_chat_template(prompt, add_generation_prompt=True, **given)
        return chat["input_ids"]

    pairs = [(ids_of(p, *f), tokenizer.encode(r, add_special_tokens=False)) for p, r, *f in rows]
    width = max(len(p) + len(r) for p, r in pairs)
    ids = torch.tensor([[0] * (width - len(p) - len(r)) + p + r for p, r in pairs])
    mask = torch.tensor([[t >= width - len(p) - len(r) for t in range(width)] for p, r in pairs])
    positions = (mask.cumsum(1) - 1).clamp(min=0)
    logits = model(input_ids=ids, attention_mask=mask.long(), position_ids=positions).logits
    picked = logits[:, :-1].log_softmax(-1).gather(2, ids[:, 1:, None])[..., 0]
    return [
        {"prompt": p, "response": r, "logProbs": row[-len(r) :].tolist()}
        for (p, r), row in zip(pairs, picked, strict=True)
    ]


@torch.no_grad()
def score(path):
    cases = json.loads(Path(path).read_text(encoding="utf-8"))
    print(json.dumps({name: scored(name, rows) for name, rows in cases.items()}))


if __name__ == "__main__":
    {"make": make, "score": score}[sys.argv[1]](sys.argv[2])
