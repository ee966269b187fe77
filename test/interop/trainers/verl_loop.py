"""An agent loop with a tool."""

import functools

import tiny
import torch
from transformers import AutoModelForCausalLM
from verl.experimental.agent_loop.agent_loop import AgentLoopBase, AgentLoopOutput


@functools.cache
def _sampler(path):
    return AutoModelForCausalLM.from_pretrained(path)


class Loop(AgentLoopBase):
    """It samples from the first weights, as an inference server that lags would."""

    def _turn(self, ids, most):
        model, drawn, log_probs = _sampler(self.config.actor_rollout_ref.model.path), [], []
        with torch.no_grad():
            while len(drawn) < most and self.tokenizer.eos_token_id not in drawn:
                choices = model(torch.tensor([ids + drawn])).logits[0, -1].log_softmax(-1)
                drawn.append(int(torch.multinomial(choices.exp(), 1)))
                log_probs.append(float(choices[drawn[-1]]))
        return drawn, log_probs

    async def run(self, sampling_params, raw_prompt, extra_info, **_):
        text = self.tokenizer.apply_chat_template(
            list(raw_prompt), add_generation_prompt=True, tokenize=False
        )
        prompt, cap = self.tokenizer.encode(text), self.rollout_config.response_length
        ids, log_probs = self._turn(prompt, 6 if extra_info["tool"] else cap)
        mask = [1] * len(ids)
        if extra_info["tool"]:
            output = self.tokenizer.encode(tiny.TOOL_OUTPUT)
            more, theirs = self._turn(prompt + ids + output, cap - len(ids) - len(output))
            ids, log_probs = ids + output + more, log_probs + [0.0] * len(output) + theirs
            mask += [0] * len(output) + [1] * len(more)
        turns = 4 if extra_info["tool"] else 2
        return AgentLoopOutput(
            prompt_ids=prompt,
            response_ids=ids,
            response_mask=mask,
            response_logprobs=log_probs,
            num_turns=turns,
            metrics={},
            extra_fields={"min_global_steps": 0, "max_global_steps": 0},
        )
