"""Lets a verl config switch recording on, with `+rollscope.enable=true`.

verl loads this in each of its processes, before its trainers exist. It does nothing to a trainer
whose config does not ask for it.
"""

import functools
import importlib.machinery
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from .._problems import Problems
from . import attach

_TRAINERS = {
    "verl.trainer.ppo.ray_trainer": "RayPPOTrainer",
    "verl.trainer.ppo.v1.trainer_base": "PPOTrainer",
}


def _attach_if_asked(trainer: Any) -> None:
    with Problems().caught("attach", "Nothing is recorded, since the rollscope settings are wrong"):
        settings = dict(getattr(trainer, "config", {}).get("rollscope") or {})
        if settings and settings.pop("enable", True):
            attach(trainer, **settings)


def _extend(module: ModuleType) -> None:
    kind: Any = getattr(module, _TRAINERS[module.__name__], None)
    if kind is None:
        return
    initialise = kind.__init__

    @functools.wraps(initialise)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        _attach_if_asked(self)

    kind.__init__ = __init__


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in _TRAINERS else None
        if spec and spec.loader:
            load = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                load(module)
                _extend(module)

            setattr(spec.loader, "exec_module", exec_module)  # noqa: B010
        return spec


sys.meta_path.insert(0, _Finder())
# Another plugin may have imported them.
for _name in _TRAINERS.keys() & sys.modules.keys():
    _extend(sys.modules[_name])
