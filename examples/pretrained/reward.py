"""Rewards cheerful words."""

import re

CHEERFUL = {
    *("amazing", "beautiful", "best", "excellent", "exciting", "fantastic", "friendly", "fun"),
    *("good", "great", "happy", "love", "loved", "lovely", "nice", "perfect", "wonderful"),
}


def cheerful(completions: list[str], **_: object) -> list[float]:
    """Half a point for each different cheerful word, up to two. Repeating one earns nothing."""
    words = [set(re.findall(r"[a-z]+", text.lower())) for text in completions]
    return [min(len(found & CHEERFUL), 2) / 2 for found in words]
