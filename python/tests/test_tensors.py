import math
import os

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, decoders, models
from transformers import AutoTokenizer

from rollscope import MicroBatch, Recorder, Rollouts, open_run

IDS = [[5, 6, 7], [], [8, 9]]
# Exact in every float type.
VALUES = [[-0.5, -1.0, -2.0], [], [-0.25, -4.0]]


def padded(rows, left=False):
    return [[3] * (4 - len(r)) + r if left else r + [3] * (4 - len(r)) for r in rows]


def on_the_right(convert):
    return lambda: (convert(padded(VALUES)), dict(ids=np.array(padded(IDS)), lengths=[3, 0, 2]))


def on_the_left():
    mask = torch.tensor([[0, 1, 1, 1], [0, 0, 0, 0], [0, 0, 1, 1]])
    ids = torch.tensor(padded(IDS, True))
    return torch.tensor(padded(VALUES, True)), dict(ids=ids, attention_mask=mask)


def with_holes():
    mask = np.array([[1, 0, 1, 1], [0, 0, 0, 0], [1, 0, 0, 1]], bool)
    values, ids = np.zeros((3, 4)), np.zeros((3, 4), int)
    values[mask], ids[mask] = sum(VALUES, []), sum(IDS, [])
    return values, dict(ids=ids, attention_mask=mask)


def nested():
    def jagged(rows, dtype):
        rows = [torch.tensor(row, dtype=dtype) for row in rows]
        return torch.nested.nested_tensor(rows, layout=torch.jagged)

    return jagged(VALUES, torch.bfloat16), dict(ids=jagged(IDS, torch.int64))


LAYOUTS = {
    **{
        str(dtype): on_the_right(lambda rows, dtype=dtype: torch.tensor(rows).to(dtype))
        for dtype in (torch.float16, torch.bfloat16, torch.float64, torch.float8_e4m3fn)
    },
    "numpy float16": on_the_right(lambda rows: np.array(rows, np.float16)),
    "big-endian": on_the_right(lambda rows: np.array(rows, ">f8")),
    "not contiguous": on_the_right(lambda rows: np.asfortranarray(rows, np.float32)),
    "in a graph": on_the_right(lambda rows: torch.tensor(rows, requires_grad=True) * 1),
    "padded lists": on_the_right(lambda rows: rows),
    "left": on_the_left,
    "holes": with_holes,
    "nested": nested,
    "ragged lists": lambda: (VALUES, dict(ids=IDS)),
    "ragged tensors": lambda: ([torch.tensor(row).half() for row in VALUES], dict(ids=IDS)),
    "ragged ids, padded signal": lambda: (np.array(padded(VALUES)), dict(ids=IDS)),
}


def recorded(rollouts, *batches, **options):
    with Recorder("run", **options) as recorder:
        recorder.record(1, rollouts, batches)
    return open_run("run").step(1).rollouts


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_and_float_type_gives_the_same_tokens(layout, warnings_of):
    values, tokens = LAYOUTS[layout]()
    batch = MicroBatch(rollouts=torch.arange(3), log_probs=values, denominator=torch.tensor(5))
    rows = recorded(Rollouts(group=torch.tensor([0, 0, 1]), signals={"x": values}, **tokens), batch)
    assert warnings_of() == []
    assert [row["group"] for row in rows] == ["0", "0", "1"]
    assert [row["ids"].tolist() for row in rows] == IDS
    assert [row["signals"]["x"].tolist() for row in rows] == VALUES
    assert [row["uses"][0]["log_prob"].tolist() for row in rows] == VALUES


def test_a_tensor_that_changes_afterwards_is_recorded_as_it_was():
    # Writer 1 cannot write until writer 0 has started.
    late = Recorder("run", writer=1, writers=2)
    values, reward, info = torch.ones(1, 2), np.ones(1), {"n": 1}
    signals = {"x": values}
    late.record(
        1, Rollouts(group=[0], ids=[[1, 2]], signals=signals, reward=reward, extra_info=[info])
    )
    values *= 0
    reward *= 0
    info["n"] = 2
    with Recorder("run", writers=2):
        late.close()
    [row] = open_run("run").step(1).rollouts
    assert (row["signals"]["x"].tolist(), row["reward"], row["extra_info"]) == ([1, 1], 1, {"n": 1})


def test_what_is_given_for_a_rollout_is_its_tokens_too():
    rows = recorded(Rollouts(group="aab", ids=IDS, reward=[1, 2, -1], advantage=[0.5, 0, -0.5]))
    assert [row["signals"]["reward"].tolist() for row in rows] == [[0, 0, 1], [], [0, -1]]
    assert [row["signals"]["advantage"].tolist() for row in rows] == [[0.5] * 3, [], [-0.5] * 2]


def test_a_rollouts_advantage_is_the_mean_of_its_unmasked_tokens():
    mask = [[1, 0, 1], [], [1, 1]]
    rows = recorded(Rollouts(group="aab", ids=IDS, mask=mask, signals={"advantage": VALUES}))
    assert [row["advantage"] for row in rows] == [-1.25, 0, -2.125]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (dict(signals={"x": [[0] * 4, [], [0] * 2]}), "row 0 of x has 4 values, for 3 tokens"),
        (dict(signals={"x": np.zeros((3, 2))}), "row 0 of x has 2 values, for 3 tokens"),
        (dict(signals={"x": np.zeros((2, 3))}), "x has 2 rows, and must have 3"),
        (dict(signals={"x": np.zeros((3, 3, 7))}), "row 0 of x has 3 values"),
        (dict(lengths=[4, 0, 2]), "row 0 of ids has 3 values, for 4 tokens"),
        (dict(reward=[1, 2]), "reward has the shape (2,), for 3 rollouts"),
        (dict(prompt=["a"]), "prompt has 1 entries, for 3 rollouts"),
        (dict(unused=[None, "bad", None]), "unused holds 'bad'"),
    ],
)
def test_shapes_that_disagree_cost_that_step_and_one_warning(fields, cause, warnings_of):
    with Recorder("run") as recorder:
        for step in (1, 2):
            recorder.record(step, Rollouts(group="aab", ids=IDS, **fields))
        recorder.record(3, Rollouts(group="aab", ids=IDS))
    [warning] = warnings_of()
    assert warning.startswith(f"Rollscope: Step 1 was not recorded: {cause}")
    assert open_run("run").steps() == {"train": [3]}


def test_logits_that_were_not_shifted_are_refused(warnings_of):
    with Recorder("run") as recorder:
        wide = {"x": np.zeros((3, 5))}
        recorder.record(
            1, Rollouts(group="aab", ids=np.array(padded(IDS)), lengths=[3, 0, 2], signals=wide)
        )
    assert "row 0 of x has 5 values" in warnings_of()[0]


def test_odd_values_survive():
    info = {"image": object(), "n": np.int64(3), "bad": math.nan, "text": "\ud800 中"}
    with Recorder("run", config={"hub_token": "hf_1", "eos_token": "</s>"}) as recorder:
        recorder.record(1, Rollouts(group=[0], reward=[-math.inf], extra_info=[info]))
        recorder.log(1, {"a": torch.tensor(math.nan), "b": np.float16(2), "c": "text", "d": None})
    run = open_run("run")
    [row] = run.step(1).rollouts
    assert row["reward"] == -math.inf
    assert row["extra_info"] == {"image": "<object>", "n": 3, "bad": "NaN", "text": "\ud800 中"}
    assert math.isnan(run.metrics()["a"][1])
    assert run.metrics().keys() == {"a", "b", "derived/reward/mean"}
    assert run.config == {"hub_token": "<hidden>", "eos_token": "</s>"}


def test_files_are_as_readable_as_the_umask_allows():
    before = os.umask(0o002)
    try:
        recorded(Rollouts(group=[0], ids=[[0]]), tokenizer=["a"])
    finally:
        os.umask(before)
    paths = [os.path.join(folder, name) for folder, _, names in os.walk("run") for name in names]
    assert {os.stat(path).st_mode & 0o777 for path in paths} == {0o664}


def with_byte_fallback():
    names = ["<unk>", "▁", "▁Hello", *(f"<0x{byte:02X}>" for byte in range(256))]
    model = models.BPE({name: i for i, name in enumerate(names)}, [], byte_fallback=True)
    tokenizer = Tokenizer(model)
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    tokenizer.add_special_tokens(["</s>"])
    return tokenizer, [2, 1, *tokenizer.encode("你好🌤️</s>").ids]


def byte_level():
    tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    tokenizer.add_tokens(["<思考 é>"])
    return tokenizer, tokenizer.encode("Hello 你好🌤️<思考 é>\n\tnaïve<|endoftext|>")


@pytest.mark.parametrize("make", [byte_level, with_byte_fallback])
def test_text_is_what_the_tokenizer_decodes(make):
    tokenizer, ids = make()
    [row] = recorded(Rollouts(group=[0], ids=[ids], prompt=[ids]), tokenizer=tokenizer)
    assert row["response"].startswith("Hello 你好🌤️")
    assert row["response"] == row["prompt"] == tokenizer.decode(ids, skip_special_tokens=True)
    spelled = open_run("run").spell([*ids, 10**6])
    assert {"你", "好", "🌤", "", "<1000000>"} <= set(spelled)
