"""What verl lacks on a machine with no GPU. Each of its processes imports this.

The platform lets its real FSDP engine train on the CPU over gloo. The rest stands in for vLLM.
"""

import contextlib
import dataclasses
import functools
import sys
from types import SimpleNamespace

import torch
from verl.plugin.platform.platform_cuda import PlatformCUDA
from verl.plugin.platform.platform_manager import PlatformRegistry, set_platform


class Idle:
    """Takes any call, and does nothing."""

    def __init__(self, *_, **__):
        pass

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *_, **__: None

    @classmethod
    def create(cls, *_, **__):
        return cls()


class _Device:
    __isabstractmethod__ = False

    def __getattr__(self, name):
        answers = {"get_device_name": "CPU", "mem_get_info": (1, 1), "current_device": "cpu"}
        return lambda *_, **__: answers.get(name, 0)

    def get_device_properties(self, *_):
        return SimpleNamespace(total_memory=1)


@PlatformRegistry.register(platform="cpu")
class PlatformCpu(PlatformCUDA):
    device_name = "cpu"
    device_module = _Device()

    def current_device(self):
        return "cpu"

    def communication_backend_name(self):
        return "gloo"

    def nvtx_range(self, _):
        return contextlib.nullcontext()

    def set_allocator_settings(self, _):
        pass


set_platform(PlatformCpu())
torch.set_num_threads(1)
# verl would patch a class that the TRL of these tests no longer has.
sys.modules["trl"] = None

# verl names a backend for the CPU and one for the device, which here is the CPU again.
_init_process_group = torch.distributed.init_process_group
torch.distributed.init_process_group = lambda backend, **rest: _init_process_group("gloo", **rest)

from verl.workers.rollout.base import _ROLLOUT_REGISTRY  # noqa: E402
from verl.workers.utils import losses  # noqa: E402

_ROLLOUT_REGISTRY["vllm", "async"] = "verl_cpu.Idle"

MODES = ("token-mean", "seq-mean-token-sum", "seq-mean-token-mean", "seq-mean-token-sum-norm")
_ppo_loss = losses.ppo_loss


@functools.wraps(_ppo_loss)
def _logging_every_mode(config, model_output, data, dp_group=None):
    """Also logs the loss that verl gives for the same tensors under each aggregation mode."""
    loss, metrics = _ppo_loss(config, model_output, data, dp_group)
    with torch.no_grad():
        for mode in MODES:
            other = dataclasses.replace(config, loss_agg_mode=mode)
            _, logged = _ppo_loss(other, model_output, data, dp_group)
            metrics[f"actor/pg_loss/{mode}"] = logged["actor/pg_loss"]
    return loss, metrics


losses.ppo_loss = _logging_every_mode
