"""Recording from other projects' trainers. Each is imported only when its trainer is given."""

import importlib
import os
from typing import Any

from .._attempts import Target
from .._problems import Problems
from .._sampling import Sampling
from .options import Options

# By the package and the name of a trainer's class.
_ADAPTERS = {
    ("trl", "GRPOTrainer"): "trl_grpo",
    ("trl", "DPOTrainer"): "trl_dpo",
    ("verl", "PPOTrainer"): "verl_v1",
    ("verl", "RayPPOTrainer"): "verl_legacy",
}
_MARK = "_rollscope_attached"


def attach(
    trainer: Any,
    folder: str | os.PathLike[str] | None = None,
    *,
    name: str | None = None,
    every: int = 1,
    groups: float = 1.0,
    max_gb: float | None = None,
    check_version: bool = True,
) -> None:
    """Records a TRL or verl trainer. Call it in every process, before `train` or `fit`.

    The arguments are those of `Recorder`. With `check_version` off, a version of the trainer that
    this package does not know is taken to compute its loss as the latest known one does.
    """
    options = Options(
        lambda default: Target.of(folder, name or default),
        Sampling(every, groups, max_gb),
        check_version,
        Problems(),
    )
    classes = [(c.__module__.partition(".")[0], c.__name__) for c in type(trainer).__mro__]
    adapter = next((_ADAPTERS[key] for key in classes if key in _ADAPTERS), None)
    if adapter is None:
        known = ", ".join(f"{package}'s {kind}" for package, kind in _ADAPTERS)
        message = f"Nothing is recorded: {type(trainer).__name__} is none of {known}."
        options.problems.warn("attach", f"{message} rollscope.Recorder works with any loop.")
    elif getattr(trainer, _MARK, False):
        options.problems.warn("attach", "This trainer is attached already, and keeps its options.")
    else:
        setattr(trainer, _MARK, True)
        with options.problems.caught("attach", "Nothing is recorded"):
            importlib.import_module(f"{__name__}.{adapter}").install(trainer, options)
