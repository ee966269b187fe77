"""The extension's tests take the same cases."""

import json
from pathlib import Path

import pytest

from rollscope import Recorder, _secrets, open_run

CASES = json.loads((Path(__file__).parents[2] / "test/fixtures/secrets.json").read_text())


def test_names_that_are_secret_are_hidden_and_others_spared():
    Recorder("run", config={"a": CASES["hidden"], "b": CASES["spared"]}).close()
    stored = json.loads(Path("run/attempts/1/attempt.json").read_text())["config"]
    assert stored == {"a": dict.fromkeys(CASES["hidden"], "<hidden>"), "b": CASES["spared"]}


@pytest.mark.parametrize(("given", "shown"), CASES["changed"])
def test_secrets_within_a_value_are_hidden(given, shown):
    assert (_secrets.hide(given), _secrets.hide(shown)) == (shown, shown)


def test_a_secret_that_an_earlier_release_stored_is_not_returned():
    Recorder("run").close()
    Path("run/attempts/1/attempt.json").write_text('{"config": {"OPENAI_KEY": "abc"}}')
    assert open_run("run").config == {"OPENAI_KEY": "<hidden>"}


def test_an_error_is_stored_without_its_secret():
    with pytest.raises(RuntimeError), Recorder("run"):
        raise RuntimeError("no answer from https://me:hunter2@judge")
    assert "hunter2" not in Path("run/attempts/1/attempt.json").read_text()


def test_git_ignores_the_runs_folder():
    Recorder().close()
    assert Path(".rollscope/runs/.gitignore").read_text() == "*\n"
