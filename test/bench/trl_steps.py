"""TRL's side of `bench:train`. Its settings come as JSON, and its figures go out as JSON."""

import json
import resource
import sys
import tempfile
import time

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer, PrinterCallback, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

import rewards

case = json.loads(sys.argv[1])
torch.set_num_threads(case["threads"])
updates = case["groups"] // case["groupsAnUpdate"]
ends, lengths = [], []


class Clock(TrainerCallback):
    def on_step_end(self, args, state, *_, **__):
        if state.global_step % (updates * case["epochs"]) == 0:
            ends.append(time.perf_counter())

    def on_log(self, *_, logs, **__):
        lengths.extend([logs["completions/mean_length"]] if "reward" in logs else [])


tokenizer = AutoTokenizer.from_pretrained(case["model"])
tokenizer.pad_token = tokenizer.eos_token
rank = case["rank"]
lora = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear") if rank else None
with tempfile.TemporaryDirectory() as folder, open(case["prompts"]) as prompts:
    trainer = GRPOTrainer(
        model=AutoModelForCausalLM.from_pretrained(case["model"]),
        processing_class=tokenizer,
        reward_funcs=getattr(rewards, case["reward"]),
        train_dataset=Dataset.from_list([json.loads(line) for line in prompts]),
        peft_config=lora,
        callbacks=[Clock()],
        args=GRPOConfig(
            output_dir=folder,
            # Each of these is TRL's faster choice on a CPU.
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            disable_dropout=True,
            logging_steps=updates * case["epochs"],
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
            seed=case["seed"],
            learning_rate=case["lr"],
            lr_scheduler_type="constant",
            adam_beta2=0.99,
            num_generations=case["n"],
            per_device_train_batch_size=case["groupsAnUpdate"] * case["n"],
            steps_per_generation=updates,
            num_iterations=case["epochs"],
            max_completion_length=case["cap"],
            max_steps=case["steps"] * updates * case["epochs"],
            epsilon_high=0.28,
        ),
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train()

peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
print(json.dumps({"ends": ends, "lengths": lengths, "peak": peak}))
