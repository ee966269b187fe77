"""One batch that TRL's GRPO sampled and scored, as this process's rollouts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Array, cut, heads, spans_in, to_numpy
from .._rollouts import Rollouts
from .tokens import turns_in

_SIGNALS = {
    "old_log_prob": "old_per_token_logps",
    "ref_log_prob": "ref_per_token_logps",
    "rollout_log_prob": "sampling_per_token_logps",
}
_ANSWER_COLUMNS = ("ground_truth", "answer", "solution")


@dataclass(frozen=True)
class Scoring:
    """The arguments and the result of `_calculate_rewards`."""

    # [every process's rollouts, reward functions]
    rewards: Any
    rows: list[dict[str, Any]]
    prompts: list[Any]
    completions: list[Any]
    ids: list[list[int]]


def _text_of(completion: Any) -> str:
    if isinstance(completion, str):
        return completion
    return "\n".join(m["content"] for m in completion if isinstance(m.get("content"), str))


def _end_ids(trainer: Any) -> set[int]:
    tokenizer = getattr(trainer.processing_class, "tokenizer", trainer.processing_class)
    return {*getattr(trainer, "eos_token_ids", [tokenizer.eos_token_id]), tokenizer.pad_token_id}


def rollouts_of(
    trainer: Any, scoring: Scoring, batch: dict[str, Any], label: str, group_size: int
) -> Rollouts:
    """`label` sets this batch's groups apart from those of the step's other batches."""
    count = len(scoring.ids)
    # TRL deals a batch out in order, so a group can go on in the next process.
    first = trainer.accelerator.process_index * count
    spans = heads([len(ids) for ids in scoring.ids])
    tokens = cut(batch["completion_ids"], spans, np.int32)
    if not all(np.array_equal(*pair) for pair in zip(tokens, scoring.ids, strict=True)):
        raise ValueError(f"{type(trainer).__name__} changes a batch's rows after scoring them")
    attended = cut(batch["completion_mask"], spans, np.uint8)
    by_model = cut(batch["tool_mask"], spans, np.uint8) if "tool_mask" in batch else None

    def signal(key: str) -> list[Array]:
        # A truncated response that is masked was not put through the model.
        rows = zip(cut(batch[key], spans, np.float32), attended, strict=True)
        return [row if seen.all() else np.where(seen, row, np.nan) for row, seen in rows]

    weights = to_numpy(trainer.reward_weights).astype(np.float64)
    parts = to_numpy(scoring.rewards[first : first + count]) * weights
    score = np.where(np.isnan(parts).all(1), np.nan, np.nansum(parts, 1))
    names = list(trainer.reward_func_names)
    # Two lambdas have one name.
    names = [n if names.count(n) == 1 else f"{n} {i + 1}" for i, n in enumerate(names)]

    advantages = batch["advantages"]
    is_by_token = advantages.dim() == 2 and advantages.shape[1] > 1
    signals = {name: signal(key) for name, key in _SIGNALS.items() if key in batch}
    if is_by_token:
        signals["advantage"] = cut(advantages, spans, np.float32)
    texts = [_text_of(completion) for completion in scoring.completions]
    columns = [{k: v for k, v in row.items() if k != "prompt"} for row in scoring.rows]
    ends = _end_ids(trainer)
    return Rollouts(
        group=[f"{label}{(first + row) // group_size}" for row in range(count)],
        ids=tokens,
        mask=[a * b for a, b in zip(attended, by_model, strict=True)] if by_model else attended,
        turns=[turns_in(row) for row in by_model or attended],
        signals=signals,
        prompt=cut(batch["prompt_ids"], spans_in(batch["prompt_mask"]), np.int32),
        messages=[None if isinstance(prompt, str) else prompt for prompt in scoring.prompts],
        response=texts,
        completion=[
            None if given in (text, [{"role": "assistant", "content": text}]) else given
            for given, text in zip(scoring.completions, texts, strict=True)
        ],
        columns=columns,
        ground_truth=[next((r[k] for k in _ANSWER_COLUMNS if k in r), None) for r in columns],
        score=score,
        reward=score,
        reward_parts=dict(zip(names, parts.T, strict=True)),
        advantage=None if is_by_token else to_numpy(advantages).reshape(count).copy(),
        truncated=[bool(ids) and ids[-1] not in ends for ids in scoring.ids],
    )
