import type { LengthLimits, Rollout, Step } from '../../run/step';
import { clipStates, borrowTokenData, type PassChoice } from './passes';
import type { Signal } from './signals';

const MAX_COLUMNS = 256;

/** A step's tokens as a picture: a row a rollout, and a column for one token or for several. */
export interface BatchMap {
  readonly columns: number;
  readonly tokensPerColumn: number;
  /** None, where they lie far beyond the longest response. */
  readonly limits: LengthLimits;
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
  const longest = step.rollouts.reduce((most, r) => Math.max(most, r.length ?? 0), 1);
  const { cap = 0, penaltyAfter = cap } = step.limits;
  const isCapFar = cap > MAX_COLUMNS && longest < Math.min(cap / 2, penaltyAfter);
  const width = isCapFar ? longest : Math.max(longest, cap);
  const tokensPerColumn = Math.max(Math.ceil(width / MAX_COLUMNS), 1);
  const columns = Math.ceil(width / tokensPerColumn);
  const values = new Float32Array(rollouts.length * columns).fill(NaN);
  const clip = new Uint8Array(values.length);
  const picks = new Uint16Array(values.length);

  rollouts.forEach(({ index }, row) => {
    const data = borrowTokenData(step, index, pass, signal.needs);
    if (!data) return;
    const signalValues = signal.values(data);
    const states = clipStates(data);
    const { mask } = data.tokens;
    for (
      let start = 0, cell = row * columns;
      start < states.length;
      start += tokensPerColumn, cell++
    ) {
      let farthest = NaN;
      for (let t = start, end = Math.min(start + tokensPerColumn, states.length); t < end; t++) {
        if (mask?.[t] === 0) continue;
        const value = signalValues ? signalValues[t] : NaN;
        const distance = Math.abs(value - signal.neutral);
        const stronger = Number.isNaN(farthest) || distance > farthest;
        if (stronger) {
          farthest = distance;
          values[cell] = value;
        }
        if ((stronger || states[t]) && !clip[cell]) {
          clip[cell] = states[t];
          picks[cell] = t - start;
        }
      }
    }
  });

  const rows = rollouts.map(({ index, group, length, overlong, unused }) => ({
    index,
    group,
    length,
    overlong,
    unused,
  }));
  return {
    columns,
    tokensPerColumn,
    limits: isCapFar ? {} : step.limits,
    rows,
    values,
    clip,
    picks,
  };
}
