"""One process's writing to an attempt. All of it happens off the training thread."""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from . import _attempts, _heartbeat, _json, _layout, _step_file
from ._budget import Budget
from ._followed import FollowedFolder
from ._problems import Problems
from ._snapshot import Snapshot
from ._vocabulary import TokenNames, Vocabulary


class StepWriter:
    def __init__(self, attempt: Path, index: int, count: int) -> None:
        self._folder = FollowedFolder(attempt)
        self._index, self._count = index, count
        self._description = _layout.read_json(attempt / "attempt.json")
        stored = _layout.json_if_there(self.run / "vocab.json")
        self._vocabulary = Vocabulary.from_json(stored) if stored else None

    @property
    def _attempt(self) -> Path:
        return self._folder.path

    @property
    def run(self) -> Path:
        return self._attempt.parent.parent

    @staticmethod
    def join(
        target: _attempts.Target, index: int, count: int, since: float, gives_up: Callable[[], bool]
    ) -> "StepWriter":
        return StepWriter(_attempts.join(target, index, since, gives_up), index, count)

    def _is_ours(self, step: int) -> bool:
        """A trainer that resumes may first evaluate a step that belongs to the attempt before."""
        return self._attempt.name == "1" or step >= int(self._description["first_step"])

    def write_step(
        self, step: int, split: str, snapshot: Snapshot, metadata: Mapping[str, object]
    ) -> None:
        header = {"format": _layout.FORMAT, "version": _layout.VERSION, "step": step}
        header |= {"split": split, "writer": self._index, "writers": self._count, **metadata}
        if self._is_ours(step):
            path = self._attempt / "steps" / _layout.step_file_name(step, split, self._index)
            _layout.write_atomically(path, _step_file.encode(snapshot, header, self._vocabulary))

    def write_metrics(self, step: int, moment: float, data: Mapping[str, float]) -> None:
        """Writer 0 alone keeps them."""

    def end(self, status: str, error: str | None) -> None:
        """Writer 0 alone says how the attempt ended."""


class LeadWriter(StepWriter):
    """Writer 0, which also keeps the JSON files, the heartbeat and the budget."""

    def __init__(
        self,
        target: _attempts.Target,
        count: int,
        description: Mapping[str, Any],
        names: TokenNames | None,
        problems: Problems,
        is_stated: bool,
    ) -> None:
        vocabulary = Vocabulary.of(names) if names else None
        super().__init__(_attempts.start(target, description, vocabulary, is_stated), 0, count)
        self._problems = problems
        limit = description["sampling"].get("max_gb")
        self._budget = None if limit is None else Budget(limit * 1e9)
        self._lock = threading.Lock()
        self._ended = threading.Event()
        threading.Thread(target=self._keep_beating, name="rollscope-beat", daemon=True).start()

    def write_step(
        self, step: int, split: str, snapshot: Snapshot, metadata: Mapping[str, object]
    ) -> None:
        super().write_step(step, split, snapshot, metadata)
        self._apply_budget()
        # A reader can then tell a lost file from a step that was never kept.
        if self._is_ours(step) and not self._budget:
            name = _layout.step_file_name(step, split, 0)
            _layout.append_line(self._attempt / "steps.txt", name.encode())

    def write_metrics(self, step: int, moment: float, data: Mapping[str, float]) -> None:
        if self._is_ours(step):
            line = _json.dumps({"step": step, "time": moment, "data": data})
            _layout.append_line(self._attempt / "metrics.jsonl", line)

    def end(self, status: str, error: str | None) -> None:
        self._ended.set()
        self._apply_budget()
        self._describe(end={"status": status, "time": time.time(), "error": error})

    def _apply_budget(self) -> None:
        if self._budget and self._budget.apply(self.run):
            self._describe(sampling={**self._description["sampling"], "thinned": True})

    def _describe(self, **changes: Any) -> None:
        with self._lock:
            description = {**self._description, "warnings": self._problems.said(), **changes}
            if description != self._description:
                _layout.write_json(self._attempt / "attempt.json", description)
                self._description = description

    def _keep_beating(self) -> None:
        for counter in itertools.count(1):
            # The writing of steps warns of a disk that fails.
            with contextlib.suppress(OSError):
                _heartbeat.beat(self._attempt, counter)
                self._describe()
            if self._ended.wait(_heartbeat.INTERVAL_SECONDS):
                return
