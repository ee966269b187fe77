"""Two reward functions with TRL's signature. Each column of the data is an argument."""

from __future__ import annotations

from typing import Any


def accuracy(completions: list[str], total: list[int], **kwargs: Any) -> list[float]:
    return [float(text.endswith(f"Answer: {total[i]}")) for i, text in enumerate(completions)]


def brevity(completion_ids: list[list[int]], budget: int, **kwargs: Any) -> list[float]:
    return [1 - len(ids) / budget for ids in completion_ids]
