// A policy loss of the user's own. It is called for one rollout at a time, in this process.
import { extname } from 'node:path';
import { fileError } from '../../platform/errors';
import { isObject } from '../../platform/json';
import { blame } from '../../rewards/blame';
import {
  failureOf,
  loadFunction,
  Refusal,
  SCRIPT_ENDINGS,
  runUserCode,
} from '../../rewards/user-code';
import {
  CLIP_STATES,
  logRatio,
  type ClipSettings,
  type TokenLoss,
} from '../../rl/losses/policy-loss';
import { rowCount } from '../../rl/ragged';
import { randomNormal, randomStream } from '../../rl/random';
import { sum } from '../../rl/statistics';

/** Each array is [tokens]. */
type LossInput = Record<
  'log_prob' | 'detached_log_prob' | 'old_log_prob' | 'rollout_log_probs' | 'advantages',
  number[]
>;

interface LossOutput {
  readonly loss: number[];
  /** Of the sum of `loss`, in each `log_prob`. */
  readonly derivative: number[];
  readonly clip: number[];
}

type Evaluate = (input: LossInput, settings: ClipSettings) => LossOutput;

function outputOf(result: unknown, tokens: number): LossOutput {
  const fields = isObject(result) ? result : {};
  const list = (name: string, value: unknown): unknown[] => {
    const items =
      Array.isArray(value) || ArrayBuffer.isView(value)
        ? Array.from(value as ArrayLike<unknown>)
        : undefined;
    if (items?.length !== tokens)
      throw new Refusal(
        `it must return { loss, derivative }, and "${name}" must have an entry for each of the ${tokens} tokens`,
      );
    return items;
  };
  const numbers = (name: string): number[] =>
    list(name, fields[name]).map((value, t) => {
      if (typeof value !== 'number' || !Number.isFinite(value))
        throw new Refusal(`its ${name} for token ${t} is ${String(value)}`);
      return value;
    });
  const clip = list('clip', fields.clip ?? new Array(tokens).fill('none')).map((state) =>
    CLIP_STATES.findIndex((known) => known === state),
  );
  if (clip.includes(-1))
    throw new Refusal(`each entry of "clip" must be one of ${CLIP_STATES.join(', ')}`);
  return { loss: numbers('loss'), derivative: numbers('derivative'), clip };
}

const STEP = 1e-6;
const TOLERANCE = 1e-4;
/** From well inside any clip range to past the dual clip. */
const LOG_RATIO_SPREADS = [0.001, 0.03, 0.1, 0.3, 1, 2.5];
const TRIALS = 6;

/** Compares the derivative with central differences, on rollouts of both signs, near and far from the old policy. */
function checkDerivative(evaluate: Evaluate, settings: ClipSettings): void {
  const random = randomStream('derivative');
  for (const spread of LOG_RATIO_SPREADS) {
    for (let trial = 0; trial < TRIALS; trial++) {
      const old_log_prob = Array.from({ length: 1 + trial }, () => -0.01 - 4 * random());
      const near = (by: number): number[] =>
        old_log_prob.map((value) => Math.min(value + by * randomNormal(random), -1e-3));
      const log_prob = near(spread);
      const advantage = (trial % 2 ? -1 : 1) * (0.2 + random());
      const input = {
        log_prob,
        detached_log_prob: log_prob,
        old_log_prob,
        rollout_log_probs: near(0.1),
        advantages: log_prob.map(() => advantage),
      };
      evaluate(input, settings).derivative.forEach((claimed, t) => {
        const [behind, ahead] = [-STEP, STEP].map((by) =>
          sum(evaluate({ ...input, log_prob: log_prob.with(t, log_prob[t] + by) }, settings).loss),
        );
        const measured = (ahead - behind) / (2 * STEP);
        if (Math.abs(measured - claimed) <= TOLERANCE * (1 + Math.abs(measured))) return;
        const [ratio, sign, ours, theirs] = [
          Math.exp(log_prob[t] - old_log_prob[t]),
          advantage,
          measured,
          claimed,
        ].map((x) => Number(x.toPrecision(4)));
        throw new Refusal(
          `its derivative is ${theirs} where the loss's slope is ${ours}, at a ratio of ${ratio} and an advantage of ${sign}. For a term that should give no gradient, use detached_log_prob`,
        );
      });
    }
  }
}

/** Loads it and checks its derivative. `describe` names the rollout of a row, for an error. */
export async function loadCustomLoss(
  { path, name }: { path: string; name: string | null },
  settings: ClipSettings,
  seconds: number,
): Promise<(describe: (row: number) => string) => TokenLoss> {
  if (!SCRIPT_ENDINGS.includes(extname(path)))
    throw fileError(path, 'a policy loss must be in a .ts or .js file');
  const own = await loadFunction(path, name, 'policy_loss', seconds).catch((error: unknown) => {
    throw blame({ path }, 'the policy loss did not load', failureOf(error));
  });
  // Copies, so that a function which changes its arguments changes nothing else.
  const evaluate: Evaluate = (input, bounds) => {
    const copy = Object.fromEntries(
      Object.entries(input).map(([key, values]) => [key, [...values]]),
    );
    return outputOf(own.call(copy, { ...bounds }), input.log_prob.length);
  };
  const guarded = (work: () => void, doing: () => string): void => {
    try {
      runUserCode(work, seconds);
    } catch (error) {
      throw blame({ path, line: own.line }, `${own.name} failed ${doing()}`, failureOf(error));
    }
  };
  guarded(
    () => checkDerivative(evaluate, settings),
    () => 'its check',
  );

  return (describe) => (batch, bounds, out) => {
    let row = 0;
    const fill = (): void => {
      for (; row < rowCount(batch); row++) {
        const start = batch.offsets[row];
        const part = (values: ArrayLike<number>): number[] =>
          Array.from({ length: batch.offsets[row + 1] - start }, (_, t) => values[start + t]);
        const log_prob = part(batch.log_prob);
        const old_log_prob = part(batch.old_log_prob);
        const rollout_log_probs = part(batch.rollout_log_probs ?? batch.old_log_prob);
        const result = evaluate(
          {
            log_prob,
            detached_log_prob: log_prob,
            old_log_prob,
            rollout_log_probs,
            advantages: part(batch.advantages),
          },
          bounds,
        );
        for (const key of ['loss', 'derivative', 'clip'] as const) out[key].set(result[key], start);
        for (let t = start; t < batch.offsets[row + 1]; t++)
          out.ratio[t] = Math.exp((out.logRatio[t] = logRatio(batch, t)));
      }
    };
    guarded(fill, () => describe(row));
  };
}
