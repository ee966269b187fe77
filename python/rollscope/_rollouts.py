"""What a caller hands to the recorder. docs/run-format.md gives the meaning of each name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from math import inf
from typing import Any

from ._arrays import Tensor

NUMBERS = ("score", "overlong_reward", "kl_reward", "reward", "advantage", "pair_weight")
FLAGS = ("correct", "overlong", "truncated")
TEXTS = ("group", "prompt_id", "data_source")
JSONS = (
    "messages",
    "ground_truth",
    "extra_info",
    "reward_info",
    "columns",
    "completion",
)
# A file holds the index.
UNUSED = (None, "all-right", "all-wrong", "surplus", "filtered", "equal-rewards", "not-drawn")
SIDES = (None, "chosen", "rejected")


@dataclass(kw_only=True)
class Rollouts:
    """This process's rollouts of one step. Each field has an entry for each rollout.

    A field for each token is a padded matrix, a list of rows or a nested tensor, from PyTorch or
    NumPy. Where `ids` is padded, give `lengths` (padding on the right) or `attention_mask`.
    """

    # The same for the rollouts of one prompt, whichever processes hold them.
    group: Sequence[Any] | Tensor
    ids: Tensor = None
    lengths: Tensor = None
    attention_mask: Tensor = None
    # 0 where a token is left out of the loss, such as a tool's output.
    mask: Tensor = None
    signals: Mapping[str, Tensor] = field(default_factory=dict)
    # (role, first token) for each turn.
    turns: Sequence[Sequence[tuple[str, int]]] | None = None

    # Text, or token ids with no padding. The response's default is `ids` as text.
    prompt: Sequence[Any] | None = None
    response: Sequence[str] | None = None
    prompt_id: Sequence[Any] | None = None
    data_source: Sequence[str] | None = None

    messages: Sequence[Any] | None = None
    ground_truth: Sequence[Any] | None = None
    extra_info: Sequence[Any] | None = None
    reward_info: Sequence[Any] | None = None
    columns: Sequence[Mapping[str, Any]] | None = None
    completion: Sequence[Any] | None = None

    score: Tensor = None
    overlong_reward: Tensor = None
    kl_reward: Tensor = None
    reward: Tensor = None
    advantage: Tensor = None
    pair_weight: Tensor = None
    reward_parts: Mapping[str, Tensor] = field(default_factory=dict)

    correct: Tensor = None
    overlong: Tensor = None
    truncated: Tensor = None
    unused: Sequence[str | None] | None = None
    side: Sequence[str] | None = None


@dataclass(kw_only=True)
class MicroBatch:
    """One forward and backward pass. A token with loss L adds L / denominator to its update's."""

    # Indexes into this process's rollouts, and the new log-probs of their tokens.
    rollouts: Tensor
    log_probs: Tensor
    # For the whole update: over every process and every accumulated pass.
    denominator: float
    loss: str = "vanilla"
    loss_agg_mode: str = "token-mean"
    clip_ratio_low: float = 0.2
    clip_ratio_high: float = 0.2
    clip_ratio_c: float = inf
    # They multiply each token's loss, outside the clip.
    token_weights: Tensor = None
    epoch: int = 0
    update: int = 0
    # The default is the step that it is recorded with.
    logged_step: int | None = None
    entropy_coeff: float = 0.0
    kl_loss_coef: float = 0.0

    # How the trainer makes the figures that it logs.
    kl_in_loss: str = ""
    other_loss: float = 0.0
    clip_pool: int = 0
    clip_unit: str = "token"


def _rebuilt(parts: Sequence[Rollouts], combine: Any) -> Rollouts:
    changes: dict[str, Any] = {}
    for name in (each.name for each in fields(Rollouts)):
        values = [getattr(part, name) for part in parts]
        if name in ("signals", "reward_parts"):
            shared = [key for key in values[0] if all(key in value for value in values)]
            changes[name] = {key: combine([value[key] for value in values]) for key in shared}
        else:
            changes[name] = None if any(value is None for value in values) else combine(values)
    return replace(parts[0], **changes)


def joined(parts: Sequence[Rollouts]) -> Rollouts:
    """One after another, with the fields that all of them have. Token fields must be lists."""
    return _rebuilt(parts, lambda columns: [item for column in columns for item in column])


def selected(rollouts: Rollouts, rows: Sequence[int]) -> Rollouts:
    """Token fields must be lists."""
    return _rebuilt([rollouts], lambda columns: [columns[0][row] for row in rows])
