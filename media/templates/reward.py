"""A reward function with verl's signature. TRL's, (completions, **kwargs), works too."""

from __future__ import annotations

import re
from typing import Any


def compute_score(
    data_source: str, solution_str: str, ground_truth: str, extra_info: dict[str, Any] | None = None
) -> dict[str, float]:
    """Scores a response such as " 8, 10 wait Answer: 10"."""
    answer = re.search(r"Answer: (\d+)$", solution_str)
    right = answer is not None and answer[1] == ground_truth
    waits = solution_str.count("wait")
    # "score" is the reward, and "acc" marks it right or wrong. Other numbers become curves.
    return {"score": (1 if right else -1) - 0.05 * waits, "acc": right, "waits": waits}
