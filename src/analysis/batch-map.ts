import type { Rollout, Step } from '../runs/step';
import { clipStates, tokenData, type PassChoice } from './passes';
import type { Signal } from './signals';

const MAX_COLUMNS = 256;

/** A step's tokens as a picture: a row a rollout, and a column for one token or for several. */
export interface BatchMap {
  readonly columns: number;
  readonly tokensPerColumn: number;
  readonly rows: readonly Pick<Rollout, 'index' | 'group' | 'length' | 'overlong' | 'unused'>[];
  /** [rows · columns] The value farthest from neutral among a cell's tokens, and NaN for none. */
  readonly values: Float32Array;
  /** [rows · columns] The clip state of the cell's first clipped token. */
  readonly clip: Uint8Array;
  /** [rows · columns] The token that a cell stands for, counted from the cell's first. */
  readonly picks: Uint16Array;
}

export function batchMap(
  step: Step,
  rollouts: readonly Rollout[],
  signal: Signal,
  pass: PassChoice,
): BatchMap {
  const width = step.rollouts.reduce(
    (most, r) => Math.max(most, r.length ?? 0),
    step.limits.cap ?? 1,
  );
  const tokensPerColumn = Math.max(Math.ceil(width / MAX_COLUMNS), 1);
  const columns = Math.ceil(width / tokensPerColumn);
  const values = new Float32Array(rollouts.length * columns).fill(NaN);
  const clip = new Uint8Array(values.length);
  const picks = new Uint16Array(values.length);

  rollouts.forEach(({ index }, row) => {
    const data = tokenData(step, index, pass);
    if (!data) return;
    const signalValues = signal.values(data);
    clipStates(data).forEach((state, t) => {
      if (data.tokens.mask?.[t] === 0) return;
      const cell = row * columns + Math.floor(t / tokensPerColumn);
      const value = signalValues?.[t] ?? NaN;
      const stronger =
        Number.isNaN(values[cell]) ||
        Math.abs(value - signal.neutral) > Math.abs(values[cell] - signal.neutral);
      if (stronger) values[cell] = value;
      if (!clip[cell] && (stronger || state)) {
        clip[cell] = state;
        picks[cell] = t % tokensPerColumn;
      }
    });
  });

  const rows = rollouts.map(({ index, group, length, overlong, unused }) => ({
    index,
    group,
    length,
    overlong,
    unused,
  }));
  return { columns, tokensPerColumn, rows, values, clip, picks };
}
