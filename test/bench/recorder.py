"""What recording costs: beside TRL's steps with none, and beside a bare copy of a huge step."""

import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import rollscope
import torch
from datasets import Dataset
from peft import LoraConfig
from rollscope._adapters.hooks import Hooks
from transformers import AutoModelForCausalLM, AutoTokenizer, PrinterCallback, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

MODEL = "distilbert/distilgpt2"
BATCHES, UPDATES_A_BATCH = 16, 2


class Turns(TrainerCallback):
    """Two trainers take turns, a batch each, so that both meet the same machine."""

    def __init__(self):
        self.mine, self.times, self.other = threading.Semaphore(0), [], None
        self.random = torch.Generator().manual_seed(0).get_state()

    def on_train_begin(self, *_, **__):
        self.ready.set()
        self._wait()

    def on_log(self, args, state, *_, logs, **__):
        if "loss" in logs and state.global_step % UPDATES_A_BATCH == 0:
            # The recorder's thread finishes within its own trainer's turn.
            time.sleep(0.05)
            self.times.append(time.perf_counter() - self.began - 0.05)
            self.random = torch.get_rng_state()
            self.other.mine.release()
            if len(self.times) < BATCHES:
                self._wait()

    def _wait(self):
        self.mine.acquire()
        torch.set_rng_state(self.random)
        self.began = time.perf_counter()


def trainer_in(folder):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(MODEL, pad_token="<|endoftext|>")
    trainer = GRPOTrainer(
        model=AutoModelForCausalLM.from_pretrained(MODEL),
        processing_class=tokenizer,
        reward_funcs=lambda completions, **_: [text.count("e") for text in completions],
        train_dataset=Dataset.from_dict({"prompt": [f"Day {n} began with" for n in range(99)]}),
        peft_config=LoraConfig(r=8, fan_in_fan_out=True),
        args=GRPOConfig(
            output_dir=folder,
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            per_device_train_batch_size=8,
            steps_per_generation=UPDATES_A_BATCH,
            max_completion_length=16,
            max_steps=BATCHES * UPDATES_A_BATCH,
            logging_steps=1,
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        ),
    )
    trainer.remove_callback(PrinterCallback)
    return trainer


def trl_steps(folder):
    in_hooks, guarded = [0.0], Hooks.guarded

    def timed(*args, **kwargs):
        began = time.perf_counter()
        guarded(*args, **kwargs)
        in_hooks[0] += (time.perf_counter() - began) * is_training[0]

    is_training, Hooks.guarded = [False], timed
    plain, recorded = Turns(), Turns()
    plain.other, recorded.other = recorded, plain
    threads = []
    for turns in (plain, recorded):
        trainer, turns.ready = trainer_in(folder), threading.Event()
        if turns is recorded:
            rollscope.attach(trainer, Path(folder) / "run")
        trainer.add_callback(turns)
        threads.append(threading.Thread(target=trainer.train))
        threads[-1].start()
        turns.ready.wait()
    time.sleep(2)
    ours = [thread for thread in threading.enumerate() if thread.name.startswith("rollscope")]
    clocks = [time.pthread_getcpuclockid(thread.ident) for thread in ours]
    before = sum(map(time.clock_gettime, clocks))
    is_training[0] = True
    plain.mine.release()
    while len(recorded.times) < BATCHES - 1:
        time.sleep(0.02)
    is_training[0], in_background = False, sum(map(time.clock_gettime, clocks)) - before
    for thread in threads:
        thread.join()

    ratios = [a / b for a, b in zip(recorded.times[1:], plain.times[1:], strict=True)]
    low, middle, high = statistics.quantiles(ratios)
    total = sum(recorded.times[:-1])
    print(f"TRL GRPO, {MODEL} with LoRA, {BATCHES} batches of 16 × 16 tokens, taking turns")
    print(f"  a batch, not recorded       {statistics.median(plain.times):.3f} s")
    print(f"  recorded / not recorded     {middle:.4f} (quartiles {low:.4f} to {high:.4f})")
    print(f"  time in the recorder's hooks, of the step's  {in_hooks[0] / total:.3%}")
    print(f"  CPU time of its threads, of the step's       {in_background / total:.3%}")


def huge_step(folder, padded):
    rows, width = 8192, 20480
    lengths = np.random.default_rng(0).exponential(4090, rows).clip(1, width).astype(np.int64)
    total = int(lengths.sum())

    def column(dtype):
        if padded:
            return torch.ones(rows, width, dtype=dtype)
        offsets = torch.tensor([0, *lengths.cumsum()])
        return torch.nested.nested_tensor_from_jagged(torch.ones(total, dtype=dtype), offsets)

    ids, mask = column(torch.int64), column(torch.bool)
    names = ("old_log_prob", "ref_log_prob", "entropy")
    signals, new = {name: column(torch.float32) for name in names}, column(torch.float32)
    rollouts = rollscope.Rollouts(
        group=np.arange(rows) // 16,
        ids=ids,
        lengths=lengths,
        mask=mask,
        signals=signals,
        reward=np.ones(rows),
        advantage=np.ones(rows),
    )
    batch = rollscope.MicroBatch(rollouts=np.arange(rows), log_probs=new, denominator=total)
    sources = [np.ones(total, dtype) for dtype in (np.int32, bool, *[np.float32] * 4)]
    held, copied, stalls, written = [], [], [], []
    for repeat in range(3):
        began = time.perf_counter()
        copies = [source.copy() for source in sources]
        copied.append(time.perf_counter() - began)
        del copies

        path = Path(folder) / f"huge-{padded}-{repeat}"
        with rollscope.Recorder(path, tokenizer=["a", " word"]) as recorder:
            began = time.perf_counter()
            recorder.record(1, rollouts, [batch])
            held.append(time.perf_counter() - began)
            last, longest = time.perf_counter(), 0.0
            while not (path / "attempts/1/metrics.jsonl").exists():
                time.sleep(0.001)
                longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
            stalls.append(longest)
            written.append(last - began)
        [file] = path.glob("**/*.safetensors")
        size = file.stat().st_size
        file.unlink()

    hold, copy = statistics.median(held), statistics.median(copied)
    layout = f"padded to {width:,}" if padded else "ragged"
    print(f"A step of {total / 1e6:.1f} million tokens, {layout}: {size / 1e9:.2f} GB on disk")
    print(f"  the caller is held          {hold:.2f} s, {hold / copy:.1f} times a bare copy")
    print(f"  on disk after               {statistics.median(written):.1f} s")
    print(f"  longest stall meanwhile     {statistics.median(stalls) * 1000:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        if "huge" not in sys.argv:
            trl_steps(temporary)
        for is_padded in (True, False):
            huge_step(temporary, is_padded)
