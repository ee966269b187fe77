"""What verl's trainers share. This runs in the driver, which is writer 0.

It records the curves, the held-out rollouts, and those that never reach a worker.
"""

import contextlib
import uuid
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import ray
import verl
from omegaconf import OmegaConf
from verl.utils.tracking import Tracking

from .._layout import TRAIN
from .._rollouts import Rollouts, joined, selected
from .._session import PATIENCE_SECONDS, Session
from .hooks import Hooks
from .options import Options
from .verl_rollouts import Fields, Layout, rollouts_of, scores_and_lengths

FIRST_KNOWN = LAST_KNOWN = (0, 9)
HELD_OUT = "eval-data"


def _layout_of(trainer: Any, is_padded: bool) -> Layout:
    def setting(key: str) -> Any:
        return OmegaConf.select(trainer.config, key)

    penalty = "reward.reward_kwargs.overlong_buffer_cfg"
    is_on = setting("reward.reward_manager.name") == "dapo" and setting(f"{penalty}.enable")
    after = (
        setting("reward.reward_kwargs.max_resp_len") - setting(f"{penalty}.len") if is_on else None
    )
    cap = setting("actor_rollout_ref.rollout.response_length") or setting(
        "data.max_response_length"
    )
    return Layout(is_padded, cap, trainer.tokenizer.eos_token_id, after)


def _settings(config: Any) -> Any:
    try:
        return OmegaConf.to_container(config, resolve=True)
    except Exception:
        return OmegaConf.to_container(config)


def _why_dropped(group: Rollouts, metric: str | None, otherwise: str) -> str:
    info = [row or {} for row in group.reward_info or ()]
    values = [row.get(metric, reward) for row, reward in zip(info, group.reward, strict=True)]
    if len(values) < 2 or len(set(values)) > 1:
        return otherwise
    if group.correct is None or len(set(group.correct)) > 1:
        return "equal-rewards"
    return "all-right" if group.correct[0] else "all-wrong"


class VerlRecording:
    """A subclass watches its trainer's batches, from `watch`, and calls `begin`."""

    is_padded: bool
    # Why a group whose rewards differ was dropped.
    other_reason = "surplus"

    def __init__(self, trainer: Any, options: Options) -> None:
        self.trainer, self.options = trainer, options
        self.hooks = Hooks(options.problems)
        self.session: Session | None = None
        self._workers: list[Any] = []
        self._own: list[Rollouts] = []
        self._held_out: list[Rollouts] = []
        self._sampled: list[tuple[float, int]] = []
        self._has_shards = False
        self.hooks.surround(trainer, "fit", self._enter, self._leave)

    def watch(self, stack: contextlib.ExitStack) -> None:
        raise NotImplementedError

    @property
    def is_filtering(self) -> bool:
        return bool(OmegaConf.select(self.trainer.config, "algorithm.filter_groups.enable"))

    @property
    def is_wanted(self) -> bool:
        return bool(self.session and self.session.wants(self.trainer.global_steps))

    def begin(self) -> None:
        """Once a checkpoint has been loaded, if there is one."""
        trainer, config = self.trainer, self.trainer.config
        self.layout = _layout_of(trainer, self.is_padded)
        name = config.trainer.experiment_name
        target = replace(self.options.target(name), job=uuid.uuid4().hex)
        shards = 0
        if self.options.knows("verl", verl.__version__, FIRST_KNOWN, LAST_KNOWN):
            lacking = "The workers do not record, so there are no ratios or clipped tokens"
            with self.options.problems.caught("workers", lacking):
                from . import verl_worker

                self._workers = list(trainer.actor_rollout_wg.workers)
                count = self._ask(verl_worker.count_shards)[0]
                self._ask(verl_worker.start, target, self.options.sampling.groups, self.layout)
                shards = count
        self._workers = self._workers if shards else []
        options = replace(self.options, target=lambda _: target)
        self.session = options.session(name, 0, 1 + shards)
        self.session.start(
            trainer.tokenizer,
            trainer.global_steps and trainer.global_steps + 1,
            framework="verl",
            algorithm="dapo" if self.is_filtering else config.algorithm.adv_estimator,
            engine=f"verl {verl.__version__}",
            total_steps=trainer.total_training_steps,
            config=_settings(config),
        )

    def add_update(self, fields: Callable[[], Fields], padding: frozenset[str]) -> None:
        """Before the actor trains on a batch."""
        if self.is_wanted and self._workers:
            from . import verl_worker

            self._ask(verl_worker.expect, self.trainer.global_steps, padding)
            self._has_shards = True
        else:
            self.add_whole(fields, padding)

    def add_whole(self, fields: Callable[[], Fields], padding: frozenset[str]) -> None:
        """A batch that no worker records."""
        if self.is_wanted:
            rollouts = rollouts_of(fields(), self.layout)
            real = [row for row, group in enumerate(rollouts.group) if group not in padding]
            self._own.append(replace(selected(rollouts, real), unused=[None] * len(real)))

    def add_dropped(self, rollouts: Rollouts, trained: frozenset[str] = frozenset()) -> None:
        metric = OmegaConf.select(self.trainer.config, "algorithm.filter_groups.metric")
        members = defaultdict(list)
        for row, name in enumerate(rollouts.group):
            if name not in trained:
                members[name].append(row)
        for rows in members.values():
            group = selected(rollouts, rows)
            reason = _why_dropped(group, metric, self.other_reason)
            self._own.append(replace(group, unused=[reason] * len(rows)))

    def add_sampled(self, fields: Fields) -> None:
        """verl takes its means after dropping groups, which can hide a collapse."""
        self._sampled += scores_and_lengths(fields, self.layout)

    def add_held_out(self, fields: Fields) -> None:
        if self.session:
            self._held_out.append(rollouts_of(fields, self.layout))

    def _ask(
        self, function: Callable[..., Any], *args: Any, patience: float = PATIENCE_SECONDS
    ) -> list[Any]:
        calls = [worker.__ray_call__.remote(function, *args) for worker in self._workers]
        return list(ray.get(calls, timeout=patience))

    def _enter(self, stack: contextlib.ExitStack) -> None:
        stack.enter_context(self.hooks.watching(Tracking, "log", before=self._end_step))
        self.watch(stack)

    def _end_step(self, _: Any, data: Mapping[str, Any], step: int, *__: Any, **___: Any) -> None:
        own, held_out, sampled, has_shards = (
            self._own,
            self._held_out,
            self._sampled,
            self._has_shards,
        )
        self._own, self._held_out, self._sampled, self._has_shards = [], [], [], False
        if not self.session:
            return
        if has_shards:
            from . import verl_worker

            # Training does not wait for the answer.
            for worker in self._workers:
                worker.__ray_call__.remote(verl_worker.flush)
        with self.options.problems.caught("record", f"Step {step} was not recorded"):
            limits, alone = self.layout.limits(), {"writers": 1}
            if own or has_shards:
                rollouts = joined(own) if own else Rollouts(group=[])
                self.session.record(
                    step, TRAIN, rollouts, (), **limits, **({} if has_shards else alone)
                )
            if held_out:
                self.session.record(step, HELD_OUT, joined(held_out), (), **limits, **alone)
        names = ("sampled/score/mean", "sampled/response_length/mean")
        means = dict(zip(names, np.mean(sampled, 0), strict=True)) if sampled else {}
        self.session.log(step, {**data, **means})

    def _leave(self, error: BaseException | None) -> None:
        session, self.session = self.session, None
        # A worker that has died is the trainer's to report.
        with contextlib.suppress(ray.exceptions.RayError):
            if self._workers:
                from . import verl_worker

                # After an error, the others can be stuck waiting for the one that failed.
                self._ask(verl_worker.close, patience=5 if error else PATIENCE_SECONDS)
        if session:
            session.close(error)
