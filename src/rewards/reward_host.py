"""The process that runs reward functions written in Python.

messages.ts describes what it reads and writes. It needs Python 3.8 and no package.
"""

from __future__ import annotations

import asyncio
import faulthandler
import importlib.util
import inspect
import json
import os
import signal
import sys
import traceback
from collections.abc import Mapping
from types import ModuleType, SimpleNamespace
from typing import Any, BinaryIO, Callable

REPLY_MARK = "\x1erollscope "
VERL_ORDER = ("data_source", "solution_str", "ground_truth", "extra_info")


class Refusal(Exception):
    """Our own objection to the user's code, as against an error that it raised."""


def portable(value: Any) -> Any:
    """What JSON can hold. The rest becomes its repr, so that text never passes for a number."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, Mapping):
        return {
            str(k): v if isinstance(v, str) and k != "score" else portable(v)
            for k, v in value.items()
        }
    if not isinstance(value, str) and hasattr(value, "__float__"):
        return float(value)
    return repr(value)


def import_file(path: str, modules: dict[str, ModuleType]) -> ModuleType:
    if path not in modules:
        # Last, so that a file named math.py does not hide the standard one.
        sys.path.extend([os.path.dirname(path), os.getcwd()])
        name = f"reward_module_{len(modules)}"
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise Refusal("Python cannot import this file")
        modules[path] = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(modules[path])
    return modules[path]


def choose_function(module: ModuleType, name: str | None) -> str:
    own = [
        key
        for key, value in vars(module).items()
        if inspect.isfunction(value)
        and value.__module__ == module.__name__
        and not key.startswith("_")
    ]
    wanted = name or "compute_score"
    if callable(getattr(module, wanted, None)):
        return wanted
    if name is None and len(own) == 1:
        return own[0]
    raise Refusal(f"it has no function named {wanted}. It has {', '.join(own) or 'no function'}")


class RewardFunction:
    def __init__(self, function: Callable[..., Any], kwargs: dict[str, Any]) -> None:
        self.function = function
        self.kwargs = kwargs
        self.parameters = inspect.signature(function).parameters
        self.batch = any(
            name in self.parameters for name in ("completions", "completion_ids", "prompts")
        )
        self.takes_any = any(p.kind is p.VAR_KEYWORD for p in self.parameters.values())

    def definition_line(self, path: str) -> int | None:
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        return code.co_firstlineno if code is not None and code.co_filename == path else None

    def __call__(self, offered: dict[str, Any]) -> Any:
        """By keyword, as both trainers call. A function need not take all that they offer."""
        positional = [n for n, p in self.parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
        if not self.batch and "solution_str" not in self.parameters and len(positional) >= 3:
            offered = {name: offered[usual] for name, usual in zip(positional, VERL_ORDER)}
        taken = {
            name: value
            for name, value in offered.items()
            if self.takes_any or name in self.parameters
        }
        return self.function(**{**taken, **self.kwargs})


def trl_arguments(samples: list[dict[str, Any]], state: dict[str, int]) -> dict[str, Any]:
    def completion(sample: dict[str, Any]) -> Any:
        text = sample["solution_str"]
        return (
            text if isinstance(sample["prompt"], str) else [{"role": "assistant", "content": text}]
        )

    names = {name for sample in samples for name in sample["columns"]}
    return {
        **{name: [sample["columns"].get(name) for sample in samples] for name in names},
        "prompts": [sample["prompt"] for sample in samples],
        "completions": [completion(sample) for sample in samples],
        "completion_ids": [sample["completion_ids"] for sample in samples],
        "trainer_state": SimpleNamespace(**state),
    }


def failure_of(error: BaseException) -> dict[str, Any]:
    if isinstance(error, Refusal):
        return {"message": str(error), "frames": []}
    traceback.print_exc()
    frames = [
        (frame.filename, frame.lineno)
        for frame in reversed(traceback.extract_tb(error.__traceback__))
    ]
    if isinstance(error, SyntaxError) and error.filename:
        frames.insert(0, (error.filename, error.lineno))
    return {"message": f"{type(error).__name__}: {error}", "frames": frames}


class Host:
    def __init__(self, replies: BinaryIO) -> None:
        self.replies = replies
        self.modules: dict[str, ModuleType] = {}
        self.functions: list[RewardFunction] = []
        self.loop = asyncio.new_event_loop()

    def reply(self, **message: Any) -> None:
        self.replies.write(f"{REPLY_MARK}{json.dumps(message)}\n".encode())
        self.replies.flush()

    def within(self, seconds: float, work: Callable[..., Any], *arguments: Any) -> Any:
        """Past the time, faulthandler prints the stack and exits, even from inside C code."""
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)
        try:
            result = work(*arguments)
            return self.loop.run_until_complete(result) if inspect.isawaitable(result) else result
        finally:
            faulthandler.cancel_dump_traceback_later()

    def load(
        self, timeout: float, path: str, name: str | None, reward_kwargs: dict[str, Any]
    ) -> None:
        module = self.within(timeout, import_file, path, self.modules)
        name = choose_function(module, name)
        function = RewardFunction(getattr(module, name), reward_kwargs)
        self.functions.append(function)
        self.reply(
            loaded={"name": name, "line": function.definition_line(path), "batch": function.batch}
        )

    def score(
        self, timeout: float, function: int, samples: list[dict[str, Any]], state: dict[str, int]
    ) -> None:
        call = self.functions[function]
        if not call.batch:
            for sample in samples:
                self.reply(
                    results=[
                        portable(
                            self.within(timeout, call, {key: sample[key] for key in VERL_ORDER})
                        )
                    ]
                )
            return
        metrics: list[tuple[str, Any]] = []
        logging = {
            "log_metric": lambda name, value: metrics.append((str(name), portable(value))),
            "log_extra": lambda column, values: None,
        }
        results = self.within(timeout, lambda: call({**trl_arguments(samples, state), **logging}))
        if isinstance(results, (str, Mapping)) or not hasattr(results, "__iter__"):
            raise Refusal(
                f"it must return a list of {len(samples)} rewards, and returned {results!r}"
            )
        rewards = self.within(timeout, lambda: [portable(result) for result in results])
        if len(rewards) != len(samples):
            raise Refusal(
                f"it must return a list of {len(samples)} rewards, and returned {len(rewards)}"
            )
        self.reply(results=rewards, metrics=metrics)


def main() -> None:
    # Ctrl+C is for the trainer, which finishes its step.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable()
    sys.dont_write_bytecode = True
    # The user's code gets an empty standard input, and whatever it prints goes to standard error.
    requests = os.fdopen(os.dup(0), "rb")
    host = Host(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for line in requests:
        request = json.loads(line)
        try:
            if "load" in request:
                host.load(request["timeout"], **request["load"])
            else:
                host.score(request["timeout"], **request["score"])
        except BaseException as error:  # sys.exit() in a reward function is a failure too.
            host.reply(failure=failure_of(error))
    os._exit(0)


if __name__ == "__main__":
    main()
