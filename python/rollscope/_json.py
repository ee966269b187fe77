"""JSON as a run folder has it: numbers that are not finite are strings."""

import dataclasses
import enum
import json
import math
import os
from collections.abc import Mapping
from typing import Any

_MAX_DEPTH = 32


def plain(value: Any, depth: int = 0) -> Any:
    """A copy that JSON can hold. An object such as an image becomes the name of its type."""
    if isinstance(value, enum.Enum):
        value = value.value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if depth < _MAX_DEPTH and isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if depth < _MAX_DEPTH and isinstance(value, list | tuple | set | frozenset):
        return [plain(item, depth + 1) for item in value]
    return f"<{type(value).__name__}>"


def utf8(text: str) -> bytes:
    """A lone surrogate becomes its escape, which JSON reads back."""
    return text.encode("utf-8", "backslashreplace")


def dumps(value: Any, indent: int | None = None) -> bytes:
    return utf8(json.dumps(plain(value), ensure_ascii=False, indent=indent))
