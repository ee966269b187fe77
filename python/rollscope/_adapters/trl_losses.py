"""TRL's GRPO losses, in the terms of a step file's micro-batch."""

from math import inf
from typing import Any

import torch

_CLIPPED = ("grpo", "bnpo", "dr_grpo", "dapo", "luspo")


def loss_mask(inputs: dict[str, Any]) -> Any:
    return inputs["completion_mask"] * inputs.get("tool_mask", 1)


def _aggregation(trainer: Any, inputs: dict[str, Any]) -> tuple[str, float]:
    """The update's loss is a mean over its passes and its processes."""
    rows = len(inputs["completion_ids"])
    accumulated = trainer.current_gradient_accumulation_steps
    passes = accumulated * trainer.accelerator.num_processes
    match trainer.loss_type:
        case "grpo" | "sapo":
            return "seq-mean-token-mean", rows * passes
        case "bnpo":
            return "token-mean", max(float(loss_mask(inputs).sum()), 1) * passes
        case "dr_grpo":
            return "seq-mean-token-sum-norm", rows * trainer.max_completion_length * passes
        case "luspo":
            return "seq-mean-token-sum", rows * passes
        case _:
            # Those of the whole sampled batch, scaled to the share that one update takes.
            tokens = max(float(inputs["num_items_in_batch"]), 1)
            return "token-mean", tokens * accumulated / trainer.args.steps_per_generation


def loss_settings(trainer: Any, inputs: dict[str, Any]) -> dict[str, Any]:
    """A loss that Rollscope does not have keeps TRL's name, which a viewer will not run."""
    by_rollout = trainer.importance_sampling_level == "sequence"
    delta = trainer.args.delta
    low, high = trainer.epsilon_low, trainer.epsilon_high
    loss = f"{trainer.loss_type} at {trainer.importance_sampling_level} level"
    if trainer.loss_type == "cispo" and not by_rollout:
        # Here epsilon_high is the bound itself, and there is no lower one.
        loss, low, high = "cispo", 1.0, high - 1
    elif trainer.loss_type in _CLIPPED and delta is None:
        loss = "gspo" if by_rollout else "vanilla"
    elif trainer.loss_type in _CLIPPED and not by_rollout and delta > 1 + high:
        loss = "vanilla"
    mode, denominator = _aggregation(trainer, inputs)
    corrected = getattr(trainer.args, "use_bias_correction_kl", False)
    return {
        "loss": loss,
        "loss_agg_mode": mode,
        "denominator": denominator,
        "clip_ratio_low": low,
        "clip_ratio_high": high,
        "clip_ratio_c": inf if delta is None else delta,
        # TRL takes any pass that is one token wide for one of whole sequences.
        "clip_unit": "rollout" if by_rollout or inputs["completion_ids"].shape[1] == 1 else "token",
        "kl_loss_coef": trainer.beta,
        "kl_in_loss": "" if trainer.beta == 0 else "k3-ratio" if corrected else "k3",
    }


def entropy_coefficient(trainer: Any) -> float:
    """Ask before the pass, which may move it."""
    if not getattr(trainer, "_entropy_bonus_enabled", False):
        return 0.0
    is_off = trainer.use_adaptive_entropy and (
        trainer._last_world_entropy > trainer.args.entropy_target
    )
    return 0.0 if is_off else float(trainer.entropy_coef)


def _sampler_correction(trainer: Any, inputs: dict[str, Any], old: Any) -> Any:
    """The weight for the gap between vLLM's probabilities and the trainer's."""
    if "importance_sampling_ratio" in inputs:
        return inputs["importance_sampling_ratio"]
    level, treatment = trainer.vllm_importance_sampling_mode.split("_")
    gap = ((old - inputs["sampling_per_token_logps"]) * loss_mask(inputs)).nan_to_num(0.0)
    ratio = (gap.sum(1, keepdim=True) if level == "sequence" else gap).exp()
    low = trainer.vllm_importance_sampling_clip_min
    high = trainer.vllm_importance_sampling_clip_max
    held = ratio.clamp(-inf if low is None else low, inf if high is None else high)
    return held if treatment == "truncate" else torch.where(held == ratio, ratio, 0.0)


def token_weights(trainer: Any, inputs: dict[str, Any], new: Any, masks: list[Any]) -> Any:
    """[rows, width], or None. `masks` are those that the pass made for entropy and staleness."""
    factors = list(masks)
    if trainer.use_vllm and trainer.vllm_importance_sampling_correction:
        factors.append(_sampler_correction(trainer, inputs, inputs.get("old_per_token_logps", new)))
    if not factors:
        return None
    weights = torch.ones_like(new, dtype=torch.float32)
    for factor in factors:
        weights = weights * factor
    if trainer.importance_sampling_level == "token":
        return weights
    # Through one shared ratio, each token's gradient gets the mean of the weights.
    mask = loss_mask(inputs)
    mean = (weights * mask).sum(1, keepdim=True) / mask.sum(1, keepdim=True).clamp(min=1)
    return mean.expand_as(weights)
