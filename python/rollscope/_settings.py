"""A trainer's settings as a run keeps them: plain JSON, with no secrets."""

import argparse
from types import SimpleNamespace
from typing import Any

from . import _json, _secrets


def stored_settings(config: Any) -> Any:
    is_namespace = isinstance(config, argparse.Namespace | SimpleNamespace)
    settings = _json.plain(vars(config) if is_namespace else config)
    if not isinstance(settings, dict):
        kind = type(config).__name__
        raise ValueError(f"config must be a mapping, a dataclass or a namespace, not {kind}")
    return _secrets.hide(settings)
