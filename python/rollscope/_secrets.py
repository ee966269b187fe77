"""Hides secrets in settings and in text. The extension does the same, from the same patterns."""

import json
import re
from pathlib import Path
from typing import Any

HIDDEN = "<hidden>"

_PATTERNS = json.loads(Path(__file__).with_name("secret_patterns.json").read_bytes())


def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(_PATTERNS[name], re.ASCII)


_SECRET_NAME = _pattern("secret_name")
_KEY_NAME = _pattern("key_name")
_NAME_OF_A_PLACE = _pattern("name_of_a_place")
_NAME_OF_A_FIELD = _pattern("name_of_a_field")
_HARMLESS_VALUE = _pattern("harmless_value")
_HARMLESS_KEY_VALUE = _pattern("harmless_key_value")
_NAMED_IN_TEXT = _pattern("named_in_text")
_VALUE_IN_TEXT = _pattern("value_in_text")
_IN_ANY_TEXT = [re.compile(pattern, re.ASCII) for pattern in _PATTERNS["in_any_text"]]

# In a sentence such as "unknown key: lr", these words are no names.
_PLAIN_WORD = re.compile(r"(key|token|secret|auth|cookie|credential)s?", re.IGNORECASE)
# A shorter value is too likely to stand in a text by chance.
_MIN_DISTINCT_LENGTH = 6


def _snake_case(name: str) -> str:
    words = re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", name)
    return re.sub(r"[^A-Za-z0-9]+", "_", words).strip("_").lower()


def _is_secret(name: str, value: Any) -> bool:
    if isinstance(value, list):
        return any(_is_secret(name, item) for item in value)
    if isinstance(value, dict):
        return any(
            not isinstance(item, dict)
            and not _NAME_OF_A_FIELD.search(_snake_case(key))
            and _is_secret(name, item)
            for key, item in value.items()
        )
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return False
    words, text = _snake_case(name), str(value)
    if _NAME_OF_A_PLACE.search(words) or _HARMLESS_VALUE.search(text):
        return False
    if _SECRET_NAME.search(words):
        return isinstance(value, str) or "pass" in words
    return bool(
        isinstance(value, str)
        and _KEY_NAME.search(words)
        and not _NAME_OF_A_FIELD.search(words)
        and not _HARMLESS_KEY_VALUE.search(text)
    )


def _hide_named_values(text: str) -> str:
    """The values of `NAME=value`, `--name value` and `"name": "value"`, if the name is secret."""
    pieces, done = [], 0
    for match in _NAMED_IN_TEXT.finditer(text):
        dashes, flag, assigned, colon = match.groups()
        name = flag or assigned
        if match.start() < done or not _is_secret(name, "any value"):
            continue
        found = _VALUE_IN_TEXT.match(text, match.end())
        written = found[0].removesuffix(",") if found else ""
        quote = next((mark for mark in ('\\"', '"', "'") if written.startswith(mark)), "")
        value = written[len(quote) : len(written) - len(quote)]
        is_prose = (
            dashes is None
            and _PLAIN_WORD.fullmatch(name)
            and (colon == ":" or len(value) < _MIN_DISTINCT_LENGTH)
        )
        if not is_prose and _is_secret(name, value):
            pieces += [text[done : match.end()], quote, HIDDEN, quote]
            done = match.end() + len(written)
    return "".join([*pieces, text[done:]])


def hide_in_text(text: str) -> str:
    """For a command, a URL or a message."""
    text = _hide_named_values(text)
    for pattern in _IN_ANY_TEXT:
        text = pattern.sub(rf"\1{HIDDEN}", text)
    return text


def _is_value_of_secret_flag(before: Any, item: Any) -> bool:
    follows_flag = isinstance(before, str) and re.fullmatch(r"--[\w.-]+", before)
    is_flag = isinstance(item, str) and item.startswith("--")
    return bool(follows_flag and not is_flag and _is_secret(before, item))


def hide(value: Any) -> Any:
    """A copy of settings, as JSON holds them, with each secret replaced by `HIDDEN`."""
    if isinstance(value, str):
        return hide_in_text(value)
    if isinstance(value, list):
        return [
            HIDDEN if _is_value_of_secret_flag(before, item) else hide(item)
            for before, item in zip([None, *value], value, strict=False)
        ]
    if not isinstance(value, dict):
        return value
    return {name: HIDDEN if _is_secret(name, item) else hide(item) for name, item in value.items()}
