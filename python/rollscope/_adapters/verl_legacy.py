"""verl's RayPPOTrainer, and recipes that are built on it, such as DAPO's."""

import contextlib
import inspect
from typing import Any

from .._rollouts import Rollouts
from .options import Options
from .verl_rollouts import KEPT_ENTROPY, fields_of, rollouts_of
from .verl_trainer import VerlRecording


class _Globals:
    """A function's global names, as attributes."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.__dict__ = names


class _Legacy(VerlRecording):
    is_padded = True

    def watch(self, stack: contextlib.ExitStack) -> None:
        trainer = self.trainer
        # What the recipe has scored in this step, before it drops any.
        self._scored: list[Rollouts] = []
        methods = [
            vars(c).get(name) for c in type(trainer).__mro__ for name in ("fit", "_validate")
        ]
        scopes = [inspect.unwrap(method).__globals__ for method in methods if method]
        for owner, name, before, after in (
            (trainer, "_load_checkpoint", None, lambda *_: self.begin()),
            (trainer, "_compute_old_log_prob", None, self._keep_entropy),
            (trainer, "_update_critic", self._before_critic, None),
            # Some recipes call the workers themselves.
            (trainer.actor_rollout_wg, "update_actor", self._before_actor, None),
            # The recipe's filter is a part of its `fit`. This is the last call before it.
            *(
                (_Globals(scope), "extract_reward", self._before_reward, None)
                for scope in {id(scope): scope for scope in scopes}.values()
            ),
        ):
            stack.enter_context(self.hooks.watching(owner, name, before, after))

    def _keep_entropy(self, result: Any, *_: Any, **__: Any) -> None:
        if self.is_wanted:
            tensors = (result[0] if isinstance(result, tuple) else result).batch
            tensors[KEPT_ENTROPY] = tensors["entropys"]

    def _before_reward(self, batch: Any) -> None:
        # ReMax's greedy baselines have no group.
        if not self.session or "uid" not in batch.non_tensor_batch:
            return
        if batch.meta_info.get("validate"):
            self.add_held_out(fields_of(batch))
        elif self.is_filtering:
            self.add_sampled(fields_of(batch))
            if self.is_wanted:
                self._scored.append(rollouts_of(fields_of(batch), self.layout))

    def _before_critic(self, batch: Any) -> None:
        if self.trainer.config.trainer.critic_warmup > self.trainer.global_steps:
            self._settle_dropped(batch)
            self.add_whole(lambda: fields_of(batch), frozenset())

    def _before_actor(self, batch: Any) -> None:
        self._settle_dropped(batch)
        self.add_update(lambda: fields_of(batch), frozenset())

    def _settle_dropped(self, batch: Any) -> None:
        scored, self._scored = self._scored, []
        for rollouts in scored:
            self.add_dropped(rollouts, frozenset(map(str, fields_of(batch)["uid"])))


def install(trainer: Any, options: Options) -> None:
    _Legacy(trainer, options)
