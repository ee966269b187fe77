"""Gives arguments to a trainer's own parser.

Usage: parse_arguments.py verl|trl|openrlhf NAME
Each line of the input is a JSON list of arguments. Each line of the output is the config that they
give, as `{"config": …}`, or the parser's refusal, as `{"error": …}`.
"""

import argparse
import ast
import contextlib
import datetime
import functools
import importlib.util
import io
import json
import operator
import os
import pkgutil
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, patch


def folder_of(package):
    """Without importing it, which would need a GPU's libraries."""
    return Path(importlib.util.find_spec(package).submodule_search_locations[0])


def verl(name, words):
    import hydra
    from omegaconf import OmegaConf

    with hydra.initialize_config_dir(str(folder_of("verl") / "trainer/config"), version_base=None):
        return OmegaConf.to_container(hydra.compose(name, words))


def trl(name, words):
    from trl import ModelConfig, TrlParser

    parser = TrlParser([*map(pkgutil.resolve_name, name.split(",")), ModelConfig])
    config, *others = parser.parse_args_into_dataclasses(words)
    return functools.reduce(operator.or_, map(vars, others), config.to_dict())


@functools.cache
def openrlhf_script(name):
    """What the script does when it is run, up to its call of `train`."""
    folder = folder_of("openrlhf")
    sections = folder / "utils/config.py"
    modules = {"openrlhf": MagicMock(), "openrlhf.utils": MagicMock()}
    if sections.exists():
        modules["openrlhf.utils.config"] = SimpleNamespace(**runpy.run_path(str(sections)))
    main = ast.parse((folder / f"cli/{name}.py").read_text()).body[-1]
    return compile(ast.Module(main.body, []), name, "exec"), modules


def openrlhf(name, words):
    script, modules = openrlhf_script(name)
    train = MagicMock()
    clock = SimpleNamespace(now=lambda: datetime.datetime(2026, 1, 1))
    with patch.dict(sys.modules, modules), patch.object(sys, "argv", [name, *words]):
        exec(script, {"argparse": argparse, "os": os, "datetime": clock, "train": train})
    return train.call_args.args[0]


def main(framework, name):
    for line in sys.stdin:
        printed = io.StringIO()
        try:
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
                answer = {"config": globals()[framework](name, json.loads(line))}
        except (Exception, SystemExit) as error:
            answer = {"error": f"{error!r} {printed.getvalue()[-400:]}"}
        text = json.dumps(answer, default=lambda value: getattr(value, "__dict__", str(value)))
        print(text.replace("Infinity", "1e999"), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
