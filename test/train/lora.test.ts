import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliJson, presetArgs, refusal, scratch, trained } from '../support/cli';
import { readStepFile } from '../support/step-file';

const LORA = { 'lora.rank': 4, lr: 0.003 };
const checkpoint = (run, step) => join(run, 'checkpoints', `step-00000${step}`);
const adapter = (run, step) =>
  readFileSync(join(checkpoint(run, step), 'adapter_model.safetensors'));

test.each(['dapo', 'grpo', 'ppo', 'rlhf', 'adaptive-conservative', 'dpo'])(
  '%s trains an adapter, and resumes to the same one',
  async (preset) => {
    const [unbroken, broken] = await Promise.all(
      [2, 1].map((steps) => trained(preset, steps, LORA)),
    );
    await cliJson(['train', '--resume', '--out', broken, '--steps', '2']);
    expect(adapter(broken, 2).equals(adapter(unbroken, 2))).toBe(true);
    expect(readdirSync(checkpoint(unbroken, 2))).not.toContain('model.safetensors');
    const { agrees } = await cliJson(['whatif', unbroken, '--step', '2']);
    expect(agrees).toBe(true);
  },
);

test('the frozen base is the reference: the policy starts at it, and then leaves it', async () => {
  const run = await trained('grpo', 2, LORA);
  const gapAt = (step) =>
    Math.max(
      ...readStepFile(run, step).rollouts.flatMap((r) =>
        r.refLogProbs.map((p, t) => Math.abs(p - r.oldLogProbs[t])),
      ),
    );
  expect(gapAt(1)).toBeLessThan(1e-4);
  expect(gapAt(2)).toBeGreaterThan(1e-3);
});

test('a target that the model lacks is refused, with those that it has', async () => {
  const args = presetArgs('grpo', scratch(), 1, { ...LORA, 'lora.target_modules': '["q_proj"]' });
  expect(await refusal(args)).toContain('c_attn, c_proj, c_fc');
});
