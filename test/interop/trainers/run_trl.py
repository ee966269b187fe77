"""Trains TRL's real trainers on the CPU, with the recorder attached.

Usage: run_trl.py OUT CASE…  Each case goes to OUT/CASE, with TRL's own log in OUT/CASE.json.
"""

import copy
import functools
import json
import os
import sys
import warnings
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import rollscope
import tiny
import torch
import trl
from datasets import Dataset, disable_progress_bars
from peft import LoraConfig
from trl import DPOConfig, DPOTrainer, GRPOConfig, GRPOTrainer
from trl_rewards import brevity, letters

WORLD = int(os.environ.get("WORLD_SIZE", 1))
COMMON = dict(
    use_cpu=True,
    bf16=False,
    gradient_checkpointing=False,
    logging_steps=1,
    save_strategy="no",
    report_to=[],
    disable_tqdm=True,
    lr_scheduler_type="constant",
    learning_rate=0.04,
)
# A batch of 12 is three groups of four, so that with two processes one group is split.
# It serves four updates: two epochs of two, each of which accumulates passes.
GRPO = dict(
    per_device_train_batch_size=3 if WORLD == 1 else 1,
    gradient_accumulation_steps=2 if WORLD == 1 else 3,
    generation_batch_size=12,
    num_generations=4,
    num_iterations=2,
    max_completion_length=10,
    max_steps=8,
    epsilon_high=0.28,
    reward_weights=[1.0, 0.5],
)


def weather(city: str) -> str:
    """Gives the weather.

    Args:
        city: Where.
    """
    return tiny.TOOL_OUTPUT


def prompts(chat):
    rows = [
        {"prompt": [{"role": "user", "content": q}] if chat else q, "answer": "aeiot"[i], "n": i}
        for i, q in enumerate(tiny.QUESTIONS)
    ]
    return Dataset.from_list(rows * 6)


def grpo(out, kind=GRPOTrainer, chat=False, tokenizer=None, extra=None, **settings):
    tokenizer = tokenizer or tiny.make_tokenizer()
    model = tiny.make_model(tokenizer)
    if settings.get("beta"):
        model = tiny.save(out / f"model-{os.getpid()}")
    return kind(
        model=model,
        args=GRPOConfig(output_dir=str(out / "output"), **{**COMMON, **GRPO, **settings}),
        reward_funcs=[letters, brevity],
        train_dataset=prompts(chat),
        eval_dataset=prompts(chat).select(range(3)),
        processing_class=tokenizer,
        **(extra or {}),
    )


def with_tools(out, size=1000, **settings):
    """A random model never calls a tool, so every other first turn is written for it."""
    template = (Path(trl.__file__).parent / "chat_templates" / "qwen3.jinja").read_text()
    tokenizer = tiny.make_tokenizer(template, size)
    call = (
        '我查一下 🔍\n<tool_call>\n{"name": "weather", "arguments": {"city": "北京"}}\n</tool_call>'
    )
    call_ids = tokenizer.encode(call) + [tokenizer.eos_token_id]

    class Calling(GRPOTrainer):
        def _generate_single_turn(self, prompt_ids, *args, **kwargs):
            ids, *rest = super()._generate_single_turn(prompt_ids, *args, **kwargs)
            is_first = [tiny.TOOL_OUTPUT not in tokenizer.decode(p) for p in prompt_ids]
            return [call_ids if is_first[i] and i % 2 else r for i, r in enumerate(ids)], *rest

    settings = {"max_completion_length": 140, "max_steps": 4, **settings}
    return grpo(out, Calling, True, tokenizer, {"tools": [weather]}, **settings)


def with_sampler(out, **settings):
    """TRL's correction for vLLM, whose place is taken by a copy of the first weights."""
    tokenizer = tiny.make_tokenizer()
    sampler = tiny.make_model(tokenizer)

    def sample(texts, trainer):
        result = {"prompt_ids": [], "completion_ids": [], "logprobs": []}
        for text in texts:
            ids = tokenizer(text, return_tensors="pt").input_ids
            drawn = sampler.generate(ids, do_sample=True, top_k=0, max_new_tokens=10)
            logits = sampler(drawn).logits[0, ids.shape[1] - 1 : -1]
            new = drawn[0, ids.shape[1] :]
            result["prompt_ids"].append(ids[0].tolist())
            result["completion_ids"].append(new.tolist())
            result["logprobs"].append(logits.log_softmax(-1)[range(len(new)), new].tolist())
        return result

    trainer = grpo(out, tokenizer=tokenizer, extra={"rollout_func": sample}, **settings)
    trainer.use_vllm, trainer._last_loaded_step = True, -1
    trainer.vllm_generation = SimpleNamespace(sync_weights=lambda: None)
    return trainer


def dpo(out, peft_config=None, **settings):
    tokenizer = tiny.make_tokenizer()
    # Eleven pairs, so that an epoch ends on a short pass.
    rows = [
        {"prompt": f"{q} ", "chosen": "好的 👍" + " yes" * (i % 3), "rejected": "no" + " way" * i}
        for i, q in enumerate((tiny.QUESTIONS * 3)[:11])
    ]
    batches = dict(per_device_train_batch_size=2, gradient_accumulation_steps=2, max_steps=4)
    return DPOTrainer(
        model=tiny.make_model(tokenizer),
        ref_model=None if peft_config else tiny.make_model(tokenizer, seed=1),
        args=DPOConfig(output_dir=str(out / "output"), **{**COMMON, **batches, **settings}),
        train_dataset=Dataset.from_list(rows),
        eval_dataset=Dataset.from_list(rows[:4]),
        processing_class=tokenizer,
        peft_config=peft_config,
    )


class OwnLoss(GRPOTrainer):
    def _compute_loss(self, model, inputs):
        return 2 * super()._compute_loss(model, inputs)


class Reordering(GRPOTrainer):
    def _generate_and_score_completions(self, inputs):
        batch = super()._generate_and_score_completions(inputs)
        return {key: value.flip(0) if value.dim() else value for key, value in batch.items()}


def with_two_sets(out):
    trainer = grpo(out, max_steps=4, **EVALUATED)
    trainer.eval_dataset = {"math": trainer.eval_dataset, "code": prompts(False).select([3])}
    return trainer


def resuming(out):
    """From the middle of a sampled batch."""
    first = grpo(out, max_steps=4, save_strategy="steps", save_steps=2)
    rollscope.attach(first, out / "resumed")
    first.train()
    first.evaluate()
    trainer = grpo(out, max_steps=4)
    trainer.train = functools.partial(trainer.train, str(out / "output" / "checkpoint-2"))
    return trainer


def failing(out):
    trainer = grpo(out)

    def brevity(completion_ids, trainer_state, **_):
        return [1 / (4 - trainer_state.global_step)] * len(completion_ids)

    trainer.reward_funcs[1] = brevity
    return trainer


def far_from_reference(out):
    """With one update for each batch, so the loss sees the log-probs that are recorded."""
    trainer = grpo(out, beta=0.1, num_iterations=1, gradient_accumulation_steps=4, max_steps=1)
    trainer.ref_model.lm_head.weight.data *= 40
    return trainer


def of_a_later_version(out):
    trainer = grpo(out, max_steps=4)
    trl.__version__ = "7.1.0"
    return trainer


EVALUATED = dict(eval_strategy="steps", eval_steps=4, per_device_eval_batch_size=4)
CASES = {
    "grpo": lambda out: grpo(out, chat=True, **EVALUATED),
    "tools": with_tools,
    "dpo": lambda out: dpo(out, **EVALUATED),
    "kl": lambda out: grpo(out, loss_type="grpo", beta=0.1, delta=1.5),
    "far-from-reference": far_from_reference,
    "bnpo": lambda out: grpo(out, loss_type="bnpo", mask_truncated_completions=True, max_steps=4),
    "dr-grpo": lambda out: grpo(out, loss_type="dr_grpo", scale_rewards="none", max_steps=4),
    "gspo": lambda out: grpo(
        out, loss_type="grpo", importance_sampling_level="sequence", epsilon=0.05, max_steps=4
    ),
    "luspo": lambda out: grpo(
        out, loss_type="luspo", importance_sampling_level="sequence", max_steps=4
    ),
    "cispo": lambda out: grpo(out, loss_type="cispo", epsilon_high=1.3, max_steps=4),
    "masks": lambda out: grpo(
        out,
        top_entropy_quantile=0.5,
        off_policy_mask_threshold=0.05,
        entropy_coef=0.01,
        max_steps=4,
    ),
    "sampler-mask": with_sampler,
    "sampler-truncate": lambda out: with_sampler(
        out, vllm_importance_sampling_mode="token_truncate", vllm_importance_sampling_clip_max=1.2
    ),
    "on-policy": lambda out: grpo(
        out, num_iterations=1, gradient_accumulation_steps=8, max_steps=2
    ),
    "misaligned": lambda out: grpo(
        out, num_iterations=1, gradient_accumulation_steps=3, max_steps=4
    ),
    "two-batches": lambda out: grpo(
        out, loss_type="grpo", num_iterations=1, gradient_accumulation_steps=8, max_steps=1
    ),
    "cut-short": lambda out: grpo(
        out, loss_type="grpo", num_iterations=1, gradient_accumulation_steps=3, max_steps=2
    ),
    "sparse-log": lambda out: grpo(out, logging_steps=3, max_steps=6),
    "sapo": lambda out: grpo(out, loss_type="sapo", max_steps=4),
    "own-loss": lambda out: grpo(out, OwnLoss, max_steps=4),
    "dpo-ipo-lora": lambda out: dpo(out, LoraConfig(r=2), loss_type="ipo"),
    "dpo-precomputed": lambda out: dpo(
        out, loss_type="robust", label_smoothing=0.1, precompute_ref_log_probs=True
    ),
    "dpo-discounted": lambda out: dpo(out, ld_alpha=0.5),
    "reordered": lambda out: grpo(out, Reordering, max_steps=4),
    "two-sets": with_two_sets,
    "resumed": resuming,
    "sampled": grpo,
    "unrecorded": lambda out: grpo(out, chat=True, **EVALUATED),
    "failing": failing,
    "later-version": of_a_later_version,
    "endless": lambda out: with_tools(out, size=None, max_steps=100_000, learning_rate=0.01),
}


IN_EVERY_MODE = ("tools", "kl", "bnpo", "dr-grpo", "two-batches", "cut-short", "far-from-reference")


def keep_gradients(trainer, gradients):
    """Each pass's gradient in its tokens' log-probs."""
    original = trainer._get_per_token_logps_and_entropies

    def watched(*args, **kwargs):
        result = original(*args, **kwargs)
        if result[0].requires_grad:
            result[0].register_hook(lambda grad: gradients.append(grad.flatten().tolist()))
        return result

    trainer._get_per_token_logps_and_entropies = watched


def keep_other_losses(trainer, passes):
    """Each pass's loss under each `loss_type`, and each of its tokens' KL, as TRL computes them."""
    other = copy.copy(trainer)
    other._metrics = defaultdict(lambda: defaultdict(list))
    original = trainer._compute_loss

    def on_return(frame, event, _):
        if event == "return" and "per_token_kl" in frame.f_locals:
            counted = frame.f_locals["mask"].bool()
            passes[-1]["kl"] = frame.f_locals["per_token_kl"][counted].tolist()

    def watched(model, inputs):
        if model.training:
            passes.append({"step": trainer.state.global_step + 1})
            other.current_gradient_accumulation_steps = trainer.current_gradient_accumulation_steps
            for other.loss_type in ("dapo", "grpo", "dr_grpo"):
                sys.setprofile(on_return if other.beta and other.loss_type == "dapo" else None)
                with torch.no_grad():
                    loss = other._compute_loss(model, inputs)
                sys.setprofile(None)
                passes[-1][other.loss_type] = trainer.accelerator.gather(loss).mean().item()
        return original(model, inputs)

    trainer._compute_loss = watched


def main(out, *cases):
    warnings.simplefilter("ignore")
    disable_progress_bars()
    torch.set_num_threads(1)
    for case in cases:
        trainer = CASES[case](Path(out))
        result = {"gradients": [], "passes": []}
        if case in IN_EVERY_MODE:
            keep_other_losses(trainer, result["passes"])
        if case != "unrecorded":
            rollscope.attach(trainer, Path(out) / case, groups=0.5 if case == "sampled" else 1)
        if isinstance(trainer, GRPOTrainer) and case != "endless":
            keep_gradients(trainer, result["gradients"])
        try:
            trainer.train()
        except ZeroDivisionError as error:
            result["error"] = str(error)
        weights = sum(p.double().abs().sum().item() for p in trainer.model.parameters())
        result |= {"log": trainer.state.log_history, "weights": weights}
        if trainer.is_world_process_zero():
            (Path(out) / f"{case}.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
