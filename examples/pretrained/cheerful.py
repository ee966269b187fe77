"""Rewards cheerful words."""

import re

CHEERFUL = {
    *("amazing", "beautiful", "best", "excellent", "exciting", "fantastic", "friendly", "fun"),
    *("good", "great", "happy", "love", "loved", "lovely", "nice", "perfect", "wonderful"),
}


def cheerful(completions: list[str], **_: object) -> list[float]:
    """A point for one cheerful word. Each further one costs half, or the model would list them."""
    words = [re.findall(r"[a-z]+", text.lower()) for text in completions]
    counts = [sum(word in CHEERFUL for word in found) for found in words]
    return [max(1.5 - count / 2, 0.0) if count > 0 else 0.0 for count in counts]
