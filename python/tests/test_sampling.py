from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from rollscope import MicroBatch, Recorder, Rollouts, open_run


@pytest.mark.parametrize(
    ("steps", "kept"), [(range(1, 26), [1, 10, 20]), (range(1, 26, 4), [1, 13, 21])]
)
def test_every_keeps_a_step_in_so_many_and_all_of_the_curves(steps, kept):
    wanted = []
    with Recorder("run", every=10) as recorder:
        for step in steps:
            wanted += [step] * recorder.wants(step)
            recorder.record(step, Rollouts(group=[0], reward=[step]))
            recorder.record(step, Rollouts(group=[0]), held_out="AIME 24")
    run = open_run("run")
    assert wanted == kept
    assert run.steps() == {"train": kept, "eval-AIME-24": list(steps)}
    assert run.metrics()["derived/reward/mean"] == {step: step for step in steps}


def test_a_sample_has_whole_groups_though_they_are_split_over_writers():
    writers = [Recorder("run", writer=i, writers=2, groups=0.25) for i in range(2)]
    for recorder in reversed(writers):
        rows = np.arange(400)[:, None]
        batch = MicroBatch(rollouts=rows[::-1, 0], log_probs=-rows[::-1], denominator=1)
        recorder.record(1, Rollouts(group=rows[:, 0] // 2, ids=rows), [batch])
        recorder.close()
    step = open_run("run").step(1)
    sizes = Counter(row["group"] for row in step.rollouts)
    assert set(sizes.values()) == {4}
    assert 35 <= len(sizes) <= 65
    assert all(row["uses"][0]["log_prob"] == -row["ids"] for row in step.rollouts)


def test_a_budget_thins_whole_steps_evenly_and_keeps_both_ends():
    options = dict(writers=2, max_gb=100_000e-9)
    with Recorder("run", **options) as first, Recorder("run", writer=1, **options) as second:
        for step in range(1, 101):
            for recorder in (first, second):
                recorder.record(step, Rollouts(group=[0], ids=[np.zeros(1000)]))
    run = open_run("run")
    kept = run.steps()["train"]
    assert 90_000 < sum(path.stat().st_size for path in Path().glob("**/*.safetensors")) <= 100_000
    assert (kept[0], kept[-1]) == (1, 100)
    assert np.diff(kept).max() <= 25
    assert all(len(run.step(step).rollouts) == 2 for step in kept)


@pytest.mark.parametrize("options", [{"every": 0}, {"groups": 25}, {"max_gb": "1"}, {"writer": 1}])
def test_a_wrong_option_is_refused_before_training(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must be"):
        Recorder("run", **options)


def test_a_budget_below_one_step_keeps_the_latest():
    with Recorder("run", max_gb=1e-9) as recorder:
        for step in range(1, 4):
            recorder.record(step, Rollouts(group=[0]))
    assert open_run("run").steps() == {"train": [3]}
