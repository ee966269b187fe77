"""How a run ends, and that the next one never hides it."""

import contextlib
import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from rollscope import Recorder, Rollouts, open_run

EXITED = ("failed", "The script exited with 1")
FINISHED = ("finished", None)


def end_of(run="run"):
    end = json.loads(Path(run, "attempts/1/attempt.json").read_text())["end"]
    return end["status"], end["error"]


def train(steps, mark, error=None, **options):
    with contextlib.suppress(BaseException), Recorder("run", **options) as recorder:
        for step in steps:
            recorder.record(step, Rollouts(group=[mark], ids=[np.zeros(1000)]))
            recorder.log(step, {"mark": mark})
        if error:
            raise error


def marks(run):
    return open_run(run).metrics()["mark"]


@pytest.mark.parametrize(
    ("last_lines", "end"),
    [
        ("pass", FINISHED),
        ("1 / 0", ("failed", "ZeroDivisionError: division by zero")),
        ("raise KeyboardInterrupt", ("stopped", None)),
        ("sys.exit(1)", EXITED),
        ("exit(1)", EXITED),
        ("sys.exit('NaN loss')", ("failed", "The script exited with 'NaN loss'")),
        ("sys.exit(0)", FINISHED),
        ("try: sys.exit(1)\nexcept SystemExit: pass", FINISHED),
        ("raise SystemExit(1)", ("unknown", None)),
        ("recorder.log(5, {}); raise SystemExit(0)", FINISHED),
        ("recorder.close(); sys.exit(1)", EXITED),
        ("recorder.log(5, {}); recorder.close(); sys.exit(1)", FINISHED),
        ("recorder.close(); raise SystemExit(1)", ("unknown", None)),
        ("recorder.close(); 1 / 0", FINISHED),
        (
            "try: 1 / 0\nfinally: recorder.close()",
            ("failed", "ZeroDivisionError: division by zero"),
        ),
        ("try: 1 / 0\nexcept Exception: recorder.close()", FINISHED),
    ],
)
def test_a_script_says_how_it_ended(last_lines, end, start_python):
    script = "recorder = Recorder('run', total_steps=5)\nrecorder.record(1, Rollouts(group=[0]))"
    start_python(f"{script}\n{last_lines}").communicate()
    assert end_of() == end
    assert open_run("run").steps() == {"train": [1]}


@pytest.mark.parametrize("error", [None, KeyboardInterrupt, RuntimeError])
@pytest.mark.parametrize("first", [0, 1])
def test_starting_over_is_a_new_run_whose_budget_spares_the_old(error, first, warnings_of):
    train(range(first, 8), 1, error)
    train(range(first, 8), 2, max_gb=1e-5)
    assert marks("run") == dict.fromkeys(range(first, 8), 1)
    assert open_run("run").steps() == {"train": list(range(first, 8))}
    assert marks("run+2") == dict.fromkeys(range(first, 8), 2)
    assert warnings_of() == []


@pytest.mark.parametrize("error", [None, RuntimeError])
def test_logging_from_step_8_resumes_and_keeps_the_steps_before(error):
    train(range(1, 8), 1, error)
    train([8, 9], 2)
    assert marks("run") == {**dict.fromkeys(range(1, 8), 1), 8: 2, 9: 2}


@pytest.mark.parametrize("error", [None, RuntimeError])
def test_only_a_stated_first_step_replaces_steps(error):
    train([1, 2, 3], 1, error)
    train([2, 3], 2)
    train([3], 3, first_step=3)
    assert (marks("run"), marks("run+2")) == ({1: 1, 2: 1, 3: 1}, {2: 2, 3: 3})


def test_a_start_that_recorded_nothing_leaves_no_second_run():
    train([], 1, RuntimeError)
    train([1], 2)
    assert (os.listdir(), marks("run")) == (["run"], {1: 2})


def test_an_attempt_that_was_stored_as_starting_at_0_hides_only_from_its_first_step():
    train([1, 2], 1, RuntimeError)
    train([3], 2)
    path = Path("run/attempts/2/attempt.json")
    path.write_text(json.dumps({**json.loads(path.read_text()), "first_step": 0}))
    assert marks("run") == {1: 1, 2: 1, 3: 2}


def test_recording_follows_a_renamed_run_and_a_copy_can_be_resumed(warnings_of):
    with Recorder("run") as recorder:
        recorder.log(1, {"mark": 1})
        while not Path("run/attempts/1/metrics.jsonl").exists():
            time.sleep(0.01)
        shutil.copytree("run", "copy", ignore=shutil.ignore_patterns("*.tmp"))
        Recorder("copy", first_step=2).close()
        os.rename("run", "renamed")
        recorder.log(2, {"mark": 1})
    assert (marks("renamed"), end_of("renamed")) == ({1: 1, 2: 1}, FINISHED)
    assert (sorted(os.listdir("copy/attempts")), warnings_of()) == (["1", "2"], [])


def test_a_launched_run_that_was_renamed_before_its_job_started_is_found(monkeypatch):
    Path("renamed/launch").mkdir(parents=True)
    Path("renamed/launch/launch.json").write_text('{"job": "run-1a2b"}')
    monkeypatch.setenv("ROLLSCOPE_RUN", "run")
    monkeypatch.setenv("ROLLSCOPE_JOB", "run-1a2b")
    train([1], 1)
    assert (os.listdir(), marks("renamed")) == (["renamed"], {1: 1})


def test_a_file_is_flushed_before_it_gets_its_name(monkeypatch):
    flushed, unflushed, replace = set(), [], os.replace

    def checked(source, target):
        unflushed.extend([] if os.stat(source).st_ino in flushed else [target])
        flushed.discard(os.stat(source).st_ino)
        replace(source, target)

    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.add(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(os, "replace", checked)
    train([1], 1)
    assert (unflushed, open_run("run").steps()) == ([], {"train": [1]})
    assert os.stat("run/attempts/1/metrics.jsonl").st_ino in flushed
