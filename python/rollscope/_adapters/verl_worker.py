"""The part that runs in verl's actor workers, where alone the new log-probs exist.

Each data-parallel rank records the rollouts that it trains on. The driver calls the functions at
the end of this file through Ray.
"""

import contextlib
from dataclasses import dataclass, field
from typing import Any

import torch
import verl
from verl.utils import tensordict_utils
from verl.workers.utils.losses import ppo_loss
from verl.workers.utils.padding import no_padding_2_padding

from .._arrays import cut, heads
from .._attempts import Target
from .._layout import TRAIN
from .._problems import Problems
from .._rollouts import MicroBatch, Rollouts, joined, selected
from .._sampling import Sampling
from .._session import Session
from .hooks import Hooks
from .options import UNCHECKED_LOSS
from .tokens import Updates
from .verl_rollouts import Layout, fields_of, rollouts_of

# Goes through verl's shuffling and splitting with the rest of the batch.
_ROW = "rollscope_row"
_MAX_PASSES = 10**9


@dataclass
class _Step:
    number: int
    # The groups that V1 adds to make a batch divide evenly.
    padding: frozenset[str] = frozenset()
    batches: list[Rollouts] = field(default_factory=list)
    passes: list[MicroBatch] = field(default_factory=list)
    # For each row that the worker was given, its place among the rollouts, if it is one.
    places: list[int | None] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    updates: Updates = field(default_factory=Updates)
    update: int = 0


def _loss_settings(loss_function: Any, data: Any, width: int) -> dict[str, Any]:
    if getattr(loss_function, "func", None) is not ppo_loss:
        return {"loss": UNCHECKED_LOSS, "denominator": 1}
    config = loss_function.keywords["config"]
    loss = config.policy_loss.get("loss_mode", "vanilla")
    is_mode_fixed = loss == "gspo" and verl.__version__.startswith("0.9.0")
    mode = "seq-mean-token-mean" if is_mode_fixed else config.loss_agg_mode
    rows = tensordict_utils.get(data, "global_batch_size")
    denominator = {
        "token-mean": tensordict_utils.get(data, "batch_num_tokens"),
        "token-sum": 1,
        "seq-mean-token-sum-norm": rows * (config.loss_scale_factor or width),
    }.get(mode, rows)
    low, high = config.clip_ratio_low, config.clip_ratio_high
    return {
        "loss": loss,
        "loss_agg_mode": "seq-mean-token-sum" if mode == "token-sum" else mode,
        "denominator": denominator,
        "clip_ratio_low": config.clip_ratio if low is None else low,
        "clip_ratio_high": config.clip_ratio if high is None else high,
        "clip_ratio_c": config.clip_ratio_c,
        "entropy_coeff": config.entropy_coeff,
        "kl_loss_coef": config.kl_loss_coef if config.use_kl_loss else 0,
    }


class _Shard:
    def __init__(self, actor: Any, session: Session, layout: Layout, rank: int) -> None:
        self.session, self.hooks = session, Hooks(session.problems)
        self.step: _Step | None = None
        self._actor, self._layout, self._rank = actor, layout, rank
        self._loss_function = actor.loss_fn
        self.installed = contextlib.ExitStack()
        for name, before, after in (
            ("train_mini_batch", self._before_batch, None),
            ("train_batch", self._before_update, None),
            ("loss_fn", None, self._after_pass),
        ):
            self.installed.enter_context(self.hooks.watching(actor, name, before, after))

    def flush(self) -> None:
        step, self.step = self.step, None
        if step and step.batches:
            rollouts = joined(step.batches)
            rollouts.unused = [None] * len(rollouts.group)
            self.session.record(step.number, TRAIN, rollouts, step.passes, **self._layout.limits())

    def _before_batch(self, data: Any) -> None:
        # If this fails, the step is better left out than recorded in part.
        step, self.step = self.step, None
        if step is None:
            return
        rollouts = rollouts_of(fields_of(data), self._layout)
        real = [row for row, group in enumerate(rollouts.group) if group not in step.padding]
        first = sum(len(batch.group) for batch in step.batches)
        places = {row: first + i for i, row in enumerate(real)}
        data[_ROW] = torch.arange(len(data)) + len(step.places)
        step.places += [places.get(row) for row in range(len(data))]
        step.lengths += [len(ids) for ids in rollouts.ids]
        step.batches.append(selected(rollouts, real))
        self.step = step

    def _before_update(self, *_: Any, **__: Any) -> None:
        if self.step:
            self.step.update += 1

    def _after_pass(self, _: Any, model_output: Any = None, data: Any = None, **__: Any) -> None:
        step = self.step
        if step is None or model_output is None or _ROW not in data.keys():
            return
        self.step = None
        with torch.no_grad():
            log_probs = no_padding_2_padding(model_output["log_probs"], data)
        rows = data[_ROW].tolist()
        real = [i for i, row in enumerate(rows) if step.places[row] is not None]

        def by_row(values: Any) -> list[Any]:
            found = cut(values, heads([step.lengths[row] for row in rows]), "float32")
            return [found[i] for i in real]

        weights = data.get("rollout_is_weights", None)
        step.passes.append(
            MicroBatch(
                rollouts=[step.places[rows[i]] for i in real],
                log_probs=by_row(log_probs),
                token_weights=None if weights is None else by_row(weights),
                # verl's clip fraction is a mean of each pass's own.
                clip_pool=self._rank * _MAX_PASSES + len(step.passes),
                **step.updates.add_pass(step.update, rows),
                **_loss_settings(self._loss_function, data, log_probs.shape[1]),
            )
        )
        self.step = step


_shard: _Shard | None = None


def _actor_in(worker: Any) -> Any:
    roles = getattr(worker, "worker_dict", None) or {"": worker}
    return next(role.actor for role in roles.values() if getattr(role, "actor", None))


def count_shards(worker: Any) -> int:
    return int(_actor_in(worker).engine.get_data_parallel_size())


def start(worker: Any, target: Target, groups: float, layout: Layout) -> None:
    """Writer 0 is the driver. Of the workers that share a shard, one has the outputs."""
    global _shard
    actor = _actor_in(worker)
    if actor.engine.is_mp_src_rank_with_outputs():
        rank, writers = actor.engine.get_data_parallel_rank(), 1 + count_shards(worker)
        session = Session(target, Sampling(groups=groups), 1 + rank, writers, Problems())
        session.start(None, 0)
        _shard = _Shard(actor, session, layout, rank)


def expect(_: Any, step: int, padding: frozenset[str]) -> None:
    """Before each `update_actor` of a step that is recorded. Asynchronous V1 has several."""
    if _shard:
        _shard.step = _shard.step or _Step(step)
        _shard.step.padding = padding


def flush(_: Any) -> None:
    if _shard:
        _shard.hooks.guarded(_shard.flush)


def close(_: Any) -> None:
    global _shard
    if _shard:
        _shard.installed.close()
        _shard.session.close()
    _shard = None
