// What tokens can be coloured by. A new signal is one entry in the list.

import { UNBOUNDED_K3 } from '../../frameworks/loss';
import type { Step, TokenKl } from '../../run/step';
import { hasPasses, leadingPass, type TokenData } from './passes';

export interface SignalInfo {
  readonly id: string;
  readonly label: string;
  readonly about: string;
  /** The value that gets no colour. */
  readonly neutral: number;
  /** Whether values lie on both sides of `neutral`. */
  readonly diverging: boolean;
  /** A fixed distance from `neutral` to the end of the scale. Otherwise the data sets it. */
  readonly reach?: number;
}

export interface Signal extends SignalInfo {
  /** The stored signals that it is made from. `passes` stands for the step's uses. */
  readonly needs: readonly string[];
  /** How to record the signal, for a step that lacks it. If unset, a missing signal is not offered. */
  readonly whenMissing?: string;
  /** [tokens], or undefined where this rollout has none. */
  readonly values: (data: TokenData) => Float32Array | undefined;
}

const TRAINING_ONLY = 'only rollouts that were trained on have this value';

const stored = (name: string): Pick<Signal, 'needs' | 'values'> => ({
  needs: [name],
  values: ({ tokens }) => tokens.signals[name],
});

function againstOld(
  other: string,
  of: (difference: number) => number,
): Pick<Signal, 'needs' | 'values'> {
  return {
    needs: ['old_log_prob', other],
    values({ tokens: { signals } }) {
      const theirs = signals[other];
      return theirs && signals.old_log_prob?.map((logProb, t) => of(logProb - theirs[t]));
    },
  };
}

function fromPasses(
  of: (data: TokenData) => (token: number) => number,
): Pick<Signal, 'needs' | 'values' | 'whenMissing'> {
  return {
    needs: ['passes'],
    whenMissing: TRAINING_ONLY,
    values(data) {
      const at = of(data);
      return data.passes.length > 0
        ? new Float32Array(data.tokens.ids.length).map((_, t) => at(t))
        : undefined;
    },
  };
}

function klSignal({ name, signed, of }: TokenKl): Signal {
  return {
    id: 'kl',
    label: 'KL to reference',
    about: `The ${name} estimate, as the trainer computes it, from the sampling policy to the reference model.`,
    neutral: 0,
    diverging: signed,
    ...againstOld('ref_log_prob', of),
  };
}

/** The first signal that a step has is its default. */
const SIGNALS: readonly Signal[] = [
  {
    id: 'implicit-reward',
    label: 'Implicit reward',
    about:
      "β × (the policy's log-prob − the reference model's log-prob). The sum over a response's tokens is the response's reward.",
    neutral: 0,
    diverging: true,
    ...stored('implicit_reward'),
  },
  {
    id: 'advantage',
    label: 'Advantage',
    about:
      'How much better the token did than its baseline. The baseline comes from the group, the batch or the value head.',
    neutral: 0,
    diverging: true,
    whenMissing: 'held-out rollouts have no advantage',
    ...stored('advantage'),
  },
  {
    id: 'prefix-score',
    label: 'Reward model',
    about:
      "The reward model's score if the response ended at this token. Only the score at the last token is trained and used.",
    neutral: 0,
    diverging: true,
    ...stored('prefix_score'),
  },
  {
    id: 'probability',
    label: 'Probability',
    about:
      "The token's probability under the policy that sampled it. Low-probability tokens get the strongest colour.",
    neutral: 1,
    diverging: false,
    reach: -1,
    needs: ['old_log_prob'],
    values: ({ tokens }) => tokens.signals.old_log_prob?.map(Math.exp),
  },
  {
    id: 'reward',
    label: 'Reward',
    about:
      'The token-level reward. It is 0 except at the last token, unless a KL penalty is applied to each token.',
    neutral: 0,
    diverging: true,
    ...stored('reward'),
  },
  {
    id: 'gradient',
    label: 'Gradient weight',
    about:
      "−∂loss/∂log-prob, summed over the selected passes. A positive weight pushed the token's probability up.",
    neutral: 0,
    diverging: true,
    ...fromPasses(({ passes }) => {
      const weights = passes.map((pass) => pass.gradientWeight);
      return (t) => weights.reduce((total, ofPass) => total + ofPass[t], 0);
    }),
  },
  {
    id: 'ratio',
    label: 'Ratio',
    about:
      'The importance ratio: new probability / old probability, in the last selected pass or the last pass that clipped the token.',
    neutral: 1,
    diverging: true,
    ...fromPasses(
      ({ passes }) =>
        (t) =>
          leadingPass(passes, t)?.ratio[t] ?? NaN,
    ),
  },
  {
    id: 'entropy',
    label: 'Entropy',
    about: 'The entropy of the distribution that the token was sampled from, in nats.',
    neutral: 0,
    diverging: false,
    ...stored('entropy'),
  },
  klSignal(UNBOUNDED_K3),
  {
    id: 'value',
    label: 'Value',
    about: "The value head's prediction of the return, made before the token was sampled.",
    neutral: 0,
    diverging: true,
    ...stored('value'),
  },
  {
    id: 'return',
    label: 'Return',
    about: "The value head's target: the predicted value plus the advantage before whitening.",
    neutral: 0,
    diverging: true,
    ...stored('return'),
  },
  {
    id: 'mismatch',
    label: 'Rollout mismatch',
    about: "The policy's log-prob minus the sampler's log-prob.",
    neutral: 0,
    diverging: true,
    whenMissing: 'recorded when rollout.top_p is below 1',
    ...againstOld('rollout_log_prob', (difference) => difference),
  },
];

export interface StepSignals {
  readonly available: readonly Signal[];
  readonly missing: readonly { readonly label: string; readonly reason: string }[];
}

/** The known signals that a step has, then any that its writer added. */
export function signalsOf(step: Step): StepSignals {
  const recorded = new Set([...step.signalNames, ...(hasPasses(step) ? ['passes'] : [])]);
  const has = (signal: Signal): boolean => signal.needs.every((name) => recorded.has(name));
  const asTrained = (signal: Signal): Signal =>
    signal.id === 'kl' && step.tokenKl ? klSignal(step.tokenKl) : signal;
  const known = new Set(SIGNALS.flatMap((signal) => signal.needs));
  const added = step.signalNames
    .filter((name) => !known.has(name))
    .map((name) => ({
      id: `signal/${name}`,
      label: name,
      about: 'A custom per-token value that the run recorded.',
      neutral: 0,
      diverging: true,
      ...stored(name),
    }));
  return {
    available: [...SIGNALS.filter(has).map(asTrained), ...added],
    missing: SIGNALS.flatMap((s) =>
      !has(s) && s.whenMissing ? [{ label: s.label, reason: s.whenMissing }] : [],
    ),
  };
}

export function signalInfo({ id, label, about, neutral, diverging, reach }: Signal): SignalInfo {
  return { id, label, about, neutral, diverging, reach };
}

const SCALE_QUANTILE = 0.99;
const ROUND_NUMBERS = [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10];

/** The distance from neutral to the end of the scale: a round number that covers nearly all values. */
export function scaleReach(signal: SignalInfo, values: Float32Array): number {
  if (signal.reach !== undefined) return signal.reach;
  const distances = values
    .map((value) => Math.abs(value - signal.neutral))
    .filter((distance) => distance > 0 && Number.isFinite(distance))
    .sort();
  if (distances.length === 0) return 1;
  const covered = distances[Math.ceil((distances.length - 1) * SCALE_QUANTILE)];
  const magnitude = 10 ** Math.floor(Math.log10(covered));
  return (ROUND_NUMBERS.find((n) => n * magnitude >= covered * (1 - 1e-6)) ?? 10) * magnitude;
}
