// Rollouts that outlive their step: the recent ones of this run, and those of a logged run.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openRun } from '../../logs/open';
import { writeAtomically } from '../../platform/atomic';
import { fileError } from '../../platform/errors';
import { settingAt } from '../../platform/settings';
import { OnPolicyAdaptiveSampler } from '../../rl/adaptive/on-policy-sampler';
import { TRAIN_SPLIT, type Run } from '../../run/run';
import type { RolloutFacts, Step, UnusedReason } from '../../run/step';
import { VOCAB_FILE } from '../../store/layout';
import { encodeStep } from '../../store/step-encoder';
import { StepFile } from '../../store/step-file';
import { Vocabulary } from '../../store/vocabulary';
import type { Setting } from '../method';
import type { Model } from '../model/model';
import { sameTokens, vocabularyOf } from '../models';
import { withSignals } from '../rollouts';
import type { Trainable } from './advantages';
import type { Buffered, Source } from './plan';

const BUFFER_FILE = 'buffer.safetensors';
/** These rollouts were fit to train on, and only were not needed. */
const SPARE: readonly UnusedReason[] = ['surplus', 'not-drawn'];

export const buffered = (rollout: Trainable, step: number): Buffered => ({
  rollout,
  step,
  advantages: rollout.tokens.signals.advantage,
});

/** Undefined if it was stored without what training needs. */
function storedRollout(
  from: Pick<Step, 'text' | 'tokens'>,
  facts: RolloutFacts & { index: number },
  model: Model,
): Trainable | undefined {
  const text = from.text(facts.index);
  const tokens = from.tokens(facts.index);
  const { old_log_prob, advantage } = tokens?.signals ?? {};
  const promptIds = Array.isArray(text.prompt_ids)
    ? text.prompt_ids.map(Number)
    : model.tokenizer.encode(text.prompt ?? '', true);
  if (!tokens || !old_log_prob || !advantage || promptIds.length === 0) return undefined;
  return withSignals({ ...facts, ...text, tokens, promptIds }, { old_log_prob, advantage });
}

/** Gives every rollout every signal that one has, since a step file holds only those. */
export function withSameSignals(rollouts: readonly Trainable[]): Trainable[] {
  const names = [
    ...new Set(
      rollouts.flatMap(({ tokens }) =>
        Object.keys(tokens.signals).filter((name) => tokens.signals[name]),
      ),
    ),
  ];
  const penalised = rollouts.some(({ kl_reward }) => kl_reward !== undefined);
  return rollouts.map((rollout) => {
    const { signals, ids } = rollout.tokens;
    const standIn = (name: string): Float32Array =>
      name === 'rollout_log_prob' ? signals.old_log_prob : new Float32Array(ids.length).fill(NaN);
    const whole = withSignals(
      rollout,
      Object.fromEntries(names.map((name) => [name, signals[name] ?? standIn(name)])),
    );
    return penalised ? { ...whole, kl_reward: rollout.kl_reward ?? 0 } : whole;
  });
}

/** With the adaptive sampler off, it holds the latest step and draws uniformly. */
export function recentSource({ config: { adaptive, replay }, saved, reference }: Setting): Source {
  const buffer = new OnPolicyAdaptiveSampler<Buffered>(
    adaptive.sampler.enable ? adaptive.sampler : { max_age: 0, use_adaptive_weight: false },
  );
  const path = saved && join(saved.folder, BUFFER_FILE);
  const file = path !== undefined && existsSync(path) ? new StepFile(path) : undefined;
  for (const facts of file?.rollouts ?? []) {
    const rollout = file && storedRollout(file, facts, reference);
    const step = facts.replayed_from ?? 0;
    if (rollout) buffer.addTrajectory(buffered(rollout, step), step);
  }
  return { name: 'step', buffer, share: replay.enable ? 1 - replay.ratio : 1 };
}

export function saveBuffer(folder: string, { buffer }: Source): void {
  const rollouts = withSameSignals(
    buffer.trajectories.map(({ rollout, step }) => ({ ...rollout, replayed_from: step })),
  );
  if (rollouts.length > 0)
    writeAtomically(
      join(folder, BUFFER_FILE),
      encodeStep({ step: 0, split: TRAIN_SPLIT, limits: {}, rollouts }),
    );
}

function checkLog({ info }: Run, { config, reference }: Setting): void {
  if (info.origin !== 'own') {
    throw fileError(
      info.path,
      "replay needs each token's id, log-prob and advantage from this model, which only a run of Rollscope's own trainer holds",
    );
  }
  if (
    !sameTokens(new Vocabulary(join(info.path, VOCAB_FILE)).bytes(), vocabularyOf(reference).bytes)
  ) {
    throw fileError(
      info.path,
      "this run's vocabulary is not that of the model in training, so it cannot be replayed",
    );
  }
  const temperature = settingAt(info.config ?? {}, 'rollout.temperature');
  if (typeof temperature === 'number' && temperature !== config.rollout.temperature) {
    throw fileError(
      info.path,
      `this run's log-probs were taken at a temperature of ${temperature}. Set rollout.temperature to that`,
    );
  }
}

function replayable(step: Step, path: string, model: Model): Trainable[] {
  const own = step.rollouts.filter(
    ({ unused, replayed_from, length }) =>
      (!unused || SPARE.includes(unused)) && replayed_from === undefined && length !== 0,
  );
  return own.map((facts) => {
    const refuse = (cause: string): Error =>
      fileError(path, `rollout ${facts.index} of step ${step.step} cannot be replayed: ${cause}`);
    const rollout = storedRollout(step, facts, model);
    if (!rollout) throw refuse('it has no prompt, or no log-prob and advantage for each token');
    const { ids, mask, signals } = rollout.tokens;
    if (mask?.includes(0)) throw refuse('it has masked tokens');
    if (![...signals.old_log_prob, ...signals.advantage].every(Number.isFinite))
      throw refuse('a log-prob or an advantage is not finite');
    if (
      rollout.promptIds.length + ids.length > model.architecture.positions ||
      ![...rollout.promptIds, ...ids].every((id) => id >= 0 && id < model.architecture.vocabulary)
    ) {
      throw refuse('it does not fit the model');
    }
    // The others come from that run's own reference, value head or reward model.
    const { old_log_prob, advantage, reward, entropy, rollout_log_prob } = signals;
    return {
      ...rollout,
      tokens: { ids, signals: { old_log_prob, advantage, reward, entropy, rollout_log_prob } },
    };
  });
}

/** The latest steps of the logged run, up to `replay.buffer_size` tokens. */
export async function replaySource(setting: Setting): Promise<Source> {
  const { replay, adaptive } = setting.config;
  const run = await openRun(replay.path ?? setting.installation.exampleRun);
  checkLog(run, setting);
  const steps: Buffered[][] = [];
  let tokens = 0;
  for (const number of run.rolloutSteps().get(TRAIN_SPLIT)?.toReversed() ?? []) {
    if (tokens >= replay.buffer_size) break;
    const step = await run.readStep(number, TRAIN_SPLIT);
    step?.notices.forEach(setting.warn);
    const rollouts = step ? replayable(step, run.info.path, setting.reference) : [];
    for (const rollout of rollouts) tokens += rollout.tokens.ids.length;
    steps.unshift(rollouts.map((rollout) => buffered(rollout, number)));
  }
  if (tokens === 0) throw fileError(run.info.path, 'this run has no rollouts of its own to replay');
  const buffer = new OnPolicyAdaptiveSampler<Buffered>({
    ...adaptive.sampler,
    buffer_size: replay.buffer_size,
    max_age: Infinity,
  });
  for (const entry of steps.flat()) buffer.addTrajectory(entry, entry.step);
  setting.log(`Replaying ${buffer.trajectories.length} rollouts from ${run.info.path}.`);
  return { name: 'log', buffer, share: replay.ratio };
}
