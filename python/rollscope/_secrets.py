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
# A word, an identifier, a number, a path or a special token.
_PLAIN_VALUE = _pattern("plain_value")
_RANDOM_VALUE = _pattern("random_value")
_NAMED_IN_TEXT = _pattern("named_in_text")
_VALUE_IN_TEXT = _pattern("value_in_text")
_IN_ANY_TEXT = [re.compile(pattern, re.ASCII) for pattern in _PATTERNS["in_any_text"]]

# Any name that can be a secret's has this value hidden.
_SAMPLE_SECRET = "a1b2c3d4e5f6"


def _snake_case(name: str) -> str:
    words = re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", name)
    return re.sub(r"[^A-Za-z0-9]+", "_", words).strip("_").lower()


def _is_secret(name: str, value: Any) -> bool:
    """A name such as `api_key` is enough. Where it only ends in `key`, the value decides."""
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return any(_is_secret(name, item) for item in items)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return False
    words, text = _snake_case(name), str(value)
    if _NAME_OF_A_PLACE.search(words) or _HARMLESS_VALUE.search(text):
        return False
    if _SECRET_NAME.search(words):
        return isinstance(value, str) or "pass" in words
    if not isinstance(value, str) or not _KEY_NAME.search(words) or _PLAIN_VALUE.search(text):
        return False
    return not _NAME_OF_A_FIELD.search(words) or bool(_RANDOM_VALUE.search(text[:200]))


def _hide_named_values(text: str) -> str:
    """The values of `NAME=value`, `--name value` and `"name": "value"`, if the name is secret."""
    pieces, done = [], 0
    for match in _NAMED_IN_TEXT.finditer(text):
        _, flag, assigned, colon, scheme = match.groups()
        name = flag or assigned
        if match.start() < done or not _is_secret(name, _SAMPLE_SECRET):
            continue
        found = _VALUE_IN_TEXT.match(text, match.end())
        written = found[0].removesuffix(",") if found else ""
        quote = next((mark for mark in ('\\"', '"', "'") if written.startswith(mark)), "")
        value = written[len(quote) : len(written) - len(quote)]
        # As in "api_key: it is missing".
        is_sentence = colon == ":" and not quote and not scheme and _PLAIN_VALUE.search(value)
        if not is_sentence and _is_secret(name, value):
            pieces += [text[done : match.end()], quote, HIDDEN, quote]
            done = match.end() + len(written)
    return "".join([*pieces, text[done:]])


def hide_in_text(text: str) -> str:
    """For a command, a URL or a message."""
    text = _hide_named_values(text)
    for pattern in _IN_ANY_TEXT:
        text = pattern.sub(rf"\1{HIDDEN}", text)
    return text


def _names_in(items: list[Any]) -> list[str]:
    """What names each item of a list: the last flag before it, or the first of a pair."""
    names, flag = [], ""
    for place, item in enumerate(items):
        if isinstance(item, str) and item.startswith("--"):
            flag = "" if "=" in item else item
            names.append("")
        else:
            first = items[0] if len(items) == 2 and place == 1 else None
            is_pair = isinstance(first, str) and re.fullmatch(r"[\w-]+", first, re.ASCII)
            names.append(flag or (str(first) if is_pair else ""))
    return names


def _hidden(name: str, value: Any) -> Any:
    return HIDDEN if _is_secret(name, value) else hide(value)


def hide(value: Any) -> Any:
    """A copy of settings, as JSON holds them, with each secret replaced by `HIDDEN`."""
    if isinstance(value, str):
        return hide_in_text(value)
    if isinstance(value, list):
        return [_hidden(name, item) for name, item in zip(_names_in(value), value, strict=True)]
    if not isinstance(value, dict):
        return value
    # As in {"name": "API_KEY", "value": ...}.
    label = value["name"] if isinstance(value.get("name"), str) else "value"
    return {key: _hidden(label if key == "value" else key, item) for key, item in value.items()}
