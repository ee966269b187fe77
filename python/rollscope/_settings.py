"""A trainer's settings as a run keeps them: plain JSON, with no secrets."""

import argparse
import re
from types import SimpleNamespace
from typing import Any

from . import _json

_SECRET = re.compile(
    r"(^|(hub|hf|auth|access|api|session|wandb|github)[_-]?)token$|password|secret|credential"
    r"|(api|access|private|wandb|hf)[_-]?key",
    re.IGNORECASE,
)


def _without_secrets(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_secrets(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: "<hidden>" if isinstance(item, str) and _SECRET.search(key) else _without_secrets(item)
        for key, item in value.items()
    }


def stored_settings(config: Any) -> Any:
    is_namespace = isinstance(config, argparse.Namespace | SimpleNamespace)
    settings = _json.plain(vars(config) if is_namespace else config)
    if not isinstance(settings, dict):
        kind = type(config).__name__
        raise ValueError(f"config must be a mapping, a dataclass or a namespace, not {kind}")
    return _without_secrets(settings)
