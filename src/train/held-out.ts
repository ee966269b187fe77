import { randomStream } from '../rl/random';
import type { Prompts } from './data/prompts';
import type { Setting, StepResult } from './method';
import { meanOf, type StepMetrics } from './metrics';
import { generateGroups, lengthLimits, type ScoredSample } from './rollouts';

/** Undefined unless every response was judged right or wrong. */
export function accuracyOf(samples: readonly ScoredSample[]): number | undefined {
  return samples.every(({ correct }) => correct !== undefined)
    ? meanOf(samples, (s) => s.acc ?? s.correct)
    : undefined;
}

function heldOutMetrics(
  { config, judge }: Setting,
  name: string,
  samples: readonly ScoredSample[],
): StepMetrics {
  const key = (kind: string, what: string): string =>
    `val-${kind}/${name}/${what}/mean@${config.rollout.val_kwargs.n}`;
  const accuracy = accuracyOf(samples);
  return {
    ...(accuracy !== undefined && { [key('core', 'acc')]: accuracy }),
    [key('aux', 'overlong')]: meanOf(samples, (s) => s.overlong),
    [key(judge.isCustom ? 'core' : 'aux', 'reward')]: meanOf(samples, (s) => s.reward),
    [key('aux', 'response_length')]: meanOf(samples, (s) => s.tokens.ids.length),
  };
}

/** Samples the held-out prompts. Data from several sources also gets metrics for each. */
export async function sampleHeldOut(
  setting: Setting,
  { name, heldOut }: Prompts,
  step: number,
): Promise<StepResult> {
  const { config, state } = setting;
  const groups = await generateGroups(setting, {
    model: state.model,
    step,
    problems: heldOut,
    n: config.rollout.val_kwargs.n,
    firstGroup: 0,
    random: randomStream(config.seed, step, 'evaluate'),
  });
  const rollouts = groups.flat();
  const metrics = heldOutMetrics(setting, name, rollouts);
  const sources = new Set(rollouts.flatMap(({ data_source }) => data_source ?? []));
  for (const source of sources.size > 1 ? sources : []) {
    Object.assign(
      metrics,
      heldOutMetrics(
        setting,
        source === name ? `${source} (source)` : source,
        rollouts.filter((r) => r.data_source === source),
      ),
    );
  }
  return { records: [{ split: `eval-${name}`, limits: lengthLimits(config), rollouts }], metrics };
}
