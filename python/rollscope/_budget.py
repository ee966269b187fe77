"""Keeps a run's step files within a size, by thinning them evenly."""

import contextlib
from pathlib import Path

from . import _layout


def _most_redundant(steps: list[int]) -> int:
    """The one whose neighbours are closest. Of two, it is the first."""
    inner = range(1, len(steps) - 1)
    return steps[min(inner, key=lambda i: steps[i + 1] - steps[i - 1], default=0)]


class Budget:
    """Writer 0 applies it to every writer's files, so that a step is whole or absent."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._sizes: dict[Path, int] = {}
        self._removed: set[tuple[str, int]] = set()

    def apply(self, run: Path) -> bool:
        """Returns whether it removed anything."""
        splits: dict[str, dict[int, list[Path]]] = {}
        for attempt in _layout.attempts(run):
            for step, split, _, path in _layout.step_files(attempt):
                with contextlib.suppress(FileNotFoundError):
                    if (split, step) in self._removed:
                        path.unlink()
                        continue
                    self._sizes[path] = self._sizes.get(path) or path.stat().st_size
                    splits.setdefault(split, {}).setdefault(step, []).append(path)

        totals = {
            split: sum(self._sizes[path] for paths in steps.values() for path in paths)
            for split, steps in splits.items()
        }
        removed_before = len(self._removed)
        while sum(totals.values()) > self._limit:
            split = max(totals, key=lambda name: (len(splits[name]) > 1, totals[name]))
            if len(splits[split]) == 1:
                break
            step = _most_redundant(sorted(splits[split]))
            self._removed.add((split, step))
            for path in splits[split].pop(step):
                path.unlink(missing_ok=True)
                totals[split] -= self._sizes.pop(path)
        return len(self._removed) > removed_before
