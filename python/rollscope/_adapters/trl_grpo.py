"""TRL's GRPOTrainer.

TRL counts a step for each update, and one sampled batch can serve several. Its rollouts are
recorded under the first of them, which is where TRL logs their reward, once the last is done.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from trl import GRPOTrainer

from .._arrays import Array, to_numpy
from .._layout import TRAIN
from .._rollouts import MicroBatch, Rollouts, joined
from . import trl_losses
from .options import UNCHECKED_LOSS, Options
from .tokens import Updates
from .trl_rollouts import Scoring, rollouts_of
from .trl_trainer import TrlRecording

# Goes through TRL's shuffling and splitting with the rest of the batch.
_ROW = "rollscope_row"


@dataclass
class _Step:
    number: int
    is_wanted: bool
    batches: list[Rollouts] = field(default_factory=list)
    passes: list[MicroBatch] = field(default_factory=list)
    # By rollout: its log-probs and entropies in its first pass.
    first: dict[int, tuple[Array, Array]] = field(default_factory=dict)
    lengths: list[int] = field(default_factory=list)
    updates: Updates = field(default_factory=Updates)


@dataclass
class _Pass:
    """What is seen of a pass while TRL computes its loss."""

    entropy_coeff: float
    outputs: tuple[Any, ...] | None = None
    entropy_mask: Any = None
    stale_mask: Any = None


def _fitted(row: Array, length: int) -> Array:
    """TRL trims a pass to its longest unmasked row, which a masked one can pass."""
    if len(row) >= length:
        return row[:length]
    return np.concatenate([row, np.full(length - len(row), np.nan, row.dtype)])


class _Grpo(TrlRecording):
    framework, algorithm = "trl", "grpo"

    def __init__(self, trainer: Any, options: Options) -> None:
        super().__init__(trainer, options)
        self._step: _Step | None = None
        self._held_out: list[Rollouts] = []
        self._scoring: Scoring | None = None
        self._pass: _Pass | None = None
        self._passes_in_update = 0
        self._is_custom = self.overrides(GRPOTrainer, "compute_loss", "_compute_loss")
        if self._is_custom and options.check_version:
            options.problems.warn(
                "loss",
                f"{type(trainer).__name__} has a loss of its own, so there are no ratios or clipped"
                " tokens. If it is still TRL's, set check_version=False.",
            )
        watch = self.hooks.watch
        watch(trainer, "_generate_and_score_completions", self._before_batch, self._after_batch)
        watch(trainer, "_calculate_rewards", after=self._after_scoring)
        watch(trainer, "compute_loss", self._before_pass, self._after_pass)
        for method, key in (
            ("_get_per_token_logps_and_entropies", "outputs"),
            ("get_high_entropy_mask", "entropy_mask"),
            ("get_off_policy_mask", "stale_mask"),
        ):
            if hasattr(trainer, method):
                watch(trainer, method, after=self._noting(key))

    def settings(self) -> dict[str, Any]:
        return {**super().settings(), "reward_funcs": list(self.trainer.reward_func_names)}

    def end_update(self) -> None:
        self._passes_in_update = 0
        # Otherwise the step is recorded before the next batch is sampled.
        rounds = self.trainer.num_iterations
        if self._step and self._step.updates.uses.total() == rounds * len(self._step.lengths):
            self.flush()

    def flush(self) -> None:
        step, self._step = self._step, None
        if not (step and step.batches and self.session):
            return
        rollouts = joined(step.batches)
        if step.passes:
            unknown = [np.full(length, np.nan, np.float32) for length in step.lengths]
            firsts = [step.first.get(row, (nans, nans)) for row, nans in enumerate(unknown)]
            # TRL takes no old log-probs if the weights do not change while it uses a batch.
            old = {"old_log_prob": [first[0] for first in firsts]}
            rollouts.signals = {**old, **rollouts.signals, "entropy": [f[1] for f in firsts]}
            rollouts.unused = [None if i in step.first else "surplus" for i in range(len(firsts))]
        self._record(step.number, TRAIN, rollouts, step.passes)

    def flush_held_out(self) -> None:
        batches, self._held_out = self._held_out, []
        if batches:
            self._record(self.trainer.state.global_step, self.held_out_split, joined(batches), [])

    def _record(self, step: int, split: str, rollouts: Rollouts, passes: list[MicroBatch]) -> None:
        if self.session:
            cap = self.trainer.max_completion_length
            self.session.record(step, split, rollouts, passes, max_response_length=cap)

    def _before_batch(self, *_: Any, **__: Any) -> None:
        self._scoring = None
        # An update that takes several batches keeps them in one step.
        if self.session and self.trainer.model.training and self._passes_in_update == 0:
            self.flush()
            number = self.trainer.state.global_step + 1
            self._step = _Step(number, self.session.wants(number))

    def _after_scoring(self, rewards: Any, *args: Any, **kwargs: Any) -> None:
        self._scoring = Scoring(rewards, *args, *kwargs.values())

    def _after_batch(self, batch: dict[str, Any], *_: Any, **__: Any) -> None:
        trainer, step, scoring = self.trainer, self._step, self._scoring
        if not self.session:
            return
        if scoring is None:
            raise ValueError("the trainer scored a batch without calling _calculate_rewards")
        if not trainer.model.training:
            size = getattr(trainer, "num_generations_eval", trainer.num_generations)
            label = f"{len(self._held_out)}-"
            rollouts = rollouts_of(trainer, scoring, batch, label, size)
            rollouts.advantage = None
            self._held_out.append(rollouts)
        elif step and step.is_wanted:
            # If this fails, the step lacks a batch, and is better left out.
            self._step = None
            label = f"{len(step.batches)}-" if step.batches else ""
            step.batches.append(
                rollouts_of(trainer, scoring, batch, label, trainer.num_generations)
            )
            start = len(step.lengths)
            step.lengths += [len(ids) for ids in scoring.ids]
            device = batch["completion_ids"].device
            batch[_ROW] = torch.arange(start, len(step.lengths), device=device)
            self._step = step

    def _noting(self, key: str) -> Any:
        def note(result: Any, *_: Any, **__: Any) -> None:
            if self._pass and getattr(self._pass, key) is None:
                setattr(self._pass, key, result)

        return note

    def _before_pass(self, _: Any, inputs: dict[str, Any], *__: Any, **___: Any) -> None:
        self._passes_in_update += self.trainer.model.training
        is_wanted = self._step and _ROW in inputs
        self._pass = _Pass(trl_losses.entropy_coefficient(self.trainer)) if is_wanted else None

    def _after_pass(self, _: Any, __: Any, inputs: dict[str, Any], *___: Any, **____: Any) -> None:
        seen, self._pass, step = self._pass, None, self._step
        if not (seen and step):
            return
        if seen.outputs is None:
            message = "The Liger loss does not show each token's new log-prob, so there are no"
            self.options.problems.warn("loss", f"{message} ratios or clipped tokens.")
            return
        self._step = None
        with torch.no_grad():
            self._add_pass(step, seen, inputs, *seen.outputs)
        self._step = step

    def _add_pass(
        self,
        step: _Step,
        seen: _Pass,
        inputs: dict[str, Any],
        new: Any,
        entropy: Any,
        aux: Any = None,
    ) -> None:
        trainer, rows = self.trainer, inputs[_ROW].tolist()
        attended = to_numpy(inputs["completion_mask"]) != 0

        def by_row(values: Any) -> list[Array]:
            known = np.where(attended, to_numpy(values), np.float32("nan"))
            return [_fitted(known[i], step.lengths[row]) for i, row in enumerate(rows)]

        log_probs = by_row(new)
        for row, first in zip(rows, zip(log_probs, by_row(entropy), strict=True), strict=True):
            step.first.setdefault(row, first)
        logged_step = trainer.state.global_step + 1

        settings: dict[str, Any] = {"loss": UNCHECKED_LOSS, "denominator": 1}
        if self.is_known and not (self._is_custom and self.options.check_version):
            masks = [mask for mask in (seen.entropy_mask, seen.stale_mask) if mask is not None]
            weights = trl_losses.token_weights(trainer, inputs, new, masks)
            other = 0.0 if aux is None else trainer.router_aux_loss_coef * float(aux)
            if seen.entropy_coeff:
                counted = trl_losses.loss_mask(inputs)
                counted = counted if seen.entropy_mask is None else counted * seen.entropy_mask
                other -= seen.entropy_coeff * float(
                    (entropy * counted).sum() / counted.sum().clamp(1)
                )
            settings = {
                **trl_losses.loss_settings(trainer, inputs),
                "token_weights": None if weights is None else by_row(weights),
                "entropy_coeff": seen.entropy_coeff,
                "other_loss": other / (trainer.current_gradient_accumulation_steps * self.world),
            }
        step.passes.append(
            MicroBatch(
                rollouts=rows,
                log_probs=log_probs,
                logged_step=logged_step,
                clip_pool=self._passes_in_update,
                **step.updates.add_pass(logged_step, rows),
                **settings,
            )
        )


def install(trainer: Any, options: Options) -> None:
    _Grpo(trainer, options)
