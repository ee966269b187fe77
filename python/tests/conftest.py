import subprocess
import sys
import textwrap

import pytest


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ROLLSCOPE_RUN", raising=False)


@pytest.fixture
def warnings_of(caplog):
    return lambda: [r.getMessage() for r in caplog.records if r.levelname == "WARNING"]


@pytest.fixture
def start_python():
    """Starts a script in a process of its own, with the package's names imported."""
    started = []

    def start(script, *args):
        code = f"import sys, numpy as np\nfrom rollscope import *\n{textwrap.dedent(script)}"
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        started.append(subprocess.Popen([sys.executable, "-c", code, *args], text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
