"""TRL's GRPO teaches distilgpt2 to end a sentence, on the CPU. Two lines record it."""

from __future__ import annotations

import rollscope
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

OPENINGS = ["The weather today", "My favourite food", "In the morning I", "The best way to learn"]


def ends_soon(completions: list[str], **_: object) -> list[float]:
    """1 for a full stop after a few words, and less the later it comes."""
    places = [text.find(".") for text in completions]
    return [0.0 if place < 10 else 10 / place for place in places]


trainer = GRPOTrainer(
    model="distilbert/distilgpt2",
    reward_funcs=[ends_soon],
    train_dataset=Dataset.from_dict({"prompt": OPENINGS * 20}),
    args=GRPOConfig(
        output_dir=".rollscope/trl-output",
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        disable_dropout=True,
        learning_rate=2e-5,
        per_device_train_batch_size=8,
        steps_per_generation=2,
        num_generations=8,
        max_completion_length=16,
        max_steps=40,
        logging_steps=1,
        save_strategy="no",
        report_to=[],
    ),
)
rollscope.attach(trainer)
trainer.train()
