"""Recording from a training loop of your own."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any

import numpy as np

from . import _layout
from ._arrays import to_numpy
from ._attempts import Target
from ._problems import Problems
from ._rollouts import MicroBatch, Rollouts
from ._sampling import Sampling
from ._session import Session


class Recorder:
    """Writes a run folder in the background. Once it is made, it warns and never raises.

    The folder is that in $ROLLSCOPE_RUN, or `folder`, or else a new one in `.rollscope/runs`.
    With several processes, each makes a recorder with its own `writer`, and records every step.
    `every`, `groups` and `max_gb` keep one step in so many, a share of the groups, and a size.
    In a folder that holds a run, it resumes from `first_step`. With none, it goes on after the
    run's last step, or else starts a new run beside it.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        name: str | None = None,
        tokenizer: Any = None,
        config: Any = None,
        first_step: int = 0,
        total_steps: int | None = None,
        max_response_length: int | None = None,
        writer: int = 0,
        writers: int = 1,
        every: int = 1,
        groups: float = 1.0,
        max_gb: float | None = None,
    ) -> None:
        if not 0 <= writer < writers:
            raise ValueError(f"writer must be from 0 to {writers - 1}, not {writer}")
        sampling = Sampling(every, groups, max_gb)
        self._session = Session(Target.of(folder, name), sampling, writer, writers, Problems())
        self._session.start(
            tokenizer, first_step or None, framework="other", config=config, total_steps=total_steps
        )
        self._cap = max_response_length
        self._is_alone = writers == 1

    @property
    def folder(self) -> Path | None:
        """Where it records, which is settled by the first step, or at `close` at the latest."""
        return self._session.folder

    def wants(self, step: int) -> bool:
        """Whether this step's training rollouts would be kept. If not, they need not be built."""
        return self._session.wants(step)

    def record(
        self,
        step: int,
        rollouts: Rollouts,
        micro_batches: Sequence[MicroBatch] = (),
        *,
        held_out: str | None = None,
    ) -> None:
        """Once for each step, and once more for each `held_out` set. The tensors are copied."""
        split = _layout.TRAIN if held_out is None else f"eval-{_layout.safe_name(str(held_out))}"
        self._session.record(step, split, rollouts, micro_batches, max_response_length=self._cap)
        # A process that has only a part of the step cannot say what its mean is.
        if not self._is_alone or held_out is not None:
            return
        with self._session.problems.caught("record", f"Step {step} has no mean reward"):
            if rollouts.reward is not None and rollouts.side is None:
                rewards, count = to_numpy(rollouts.reward), len(rollouts.group)
                if count and rewards.shape in ((count,), (count, 1)):
                    self.log(step, {"derived/reward/mean": rewards.astype(np.float64).mean()})

    def log(self, step: int, metrics: Mapping[str, Any]) -> None:
        """Points of the curves. Only writer 0's are kept, and only numbers."""
        self._session.log(step, metrics)

    def close(self) -> None:
        """Waits for what is queued, and marks the run as finished. It also happens at exit."""
        self._session.close()

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._session.close(error)
