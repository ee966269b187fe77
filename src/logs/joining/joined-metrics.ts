// One set of curves from a run's files: attempts follow one another, and loggers lie side by side.

import { Metrics } from '../../run/metrics';
import { traitsOf } from '../formats';
import { isValidation, type Log } from '../log';
import type { LogFile } from '../log-file';
import { naturalOrder } from '../search';
import { agree, isCopy } from './same-run';

/** Copied files have about the same modification time, which then says nothing about their order. */
const SAME_TIME_SECONDS = 5;

type Dated = LogFile & { readonly log: Log };

const startTime = ({ log }: Dated): number => log.metrics.times.value[0];

/** A NaN, from an unknown time, falls through to the next test. */
function byStart(a: Dated, b: Dated): number {
  const apart = Math.abs(a.modified - b.modified) > SAME_TIME_SECONDS ? a.modified - b.modified : 0;
  const stem = ({ path }: Dated): string => path.replace(/\.\w+$/, '');
  return (
    startTime(a) - startTime(b) ||
    (a.log.firstTrainingStep() ?? NaN) - (b.log.firstTrainingStep() ?? NaN) ||
    apart ||
    naturalOrder(stem(a), stem(b))
  );
}

/** The files of each format, in the order in which they were written. The most exact format is last. */
export function chainsOf(files: readonly LogFile[]): Log[][] {
  const dated = files.filter((file): file is Dated => file.log !== undefined);
  const formats = [...new Set(dated.map(({ log }) => log.format))].sort(
    (a, b) => (traitsOf(a).precision ?? 0) - (traitsOf(b).precision ?? 0),
  );
  return formats.map((format) => {
    const logs = dated
      .filter(({ log }) => log.format === format)
      .sort(byStart)
      .map(({ log }) => log);
    if (!traitsOf(format).isSnapshot)
      return logs.filter((log, i) => !logs.slice(0, i).some((earlier) => isCopy(earlier, log)));
    return latestStates(dated.filter(({ log }) => log.format === format));
  });
}

/** Each checkpoint repeats the history so far, unless the trainer has started afresh in the same folder. */
function latestStates(files: readonly Dated[]): Log[] {
  const reach = ({ log }: Dated): number => log.metrics.times.step.at(-1) ?? 0;
  const [longest] = files.toSorted(
    (a, b) => reach(b) - reach(a) || b.log.metrics.records - a.log.metrics.records,
  );
  const [newest] = files.toSorted((a, b) => b.modified - a.modified);
  return agree(longest.log, newest.log) === false ? [longest.log, newest.log] : [longest.log];
}

function joinAttempts(chain: readonly Log[]): Metrics {
  if (chain.length === 1) return chain[0].metrics;
  const joined = new Metrics();
  for (const log of chain) {
    const start = log.firstTrainingStep();
    // Another process of the same attempt logs other names.
    const again = [...log.metrics.series.keys()].some(
      (name) => !isValidation(name) && joined.series.has(name),
    );
    if (start !== undefined && again) joined.supersedeFrom(start);
    joined.absorb(log.metrics);
  }
  return joined;
}

/** Also reports whether the records were numbered because they had no steps. */
export function joinMetrics(chains: readonly (readonly Log[])[]): {
  metrics: Metrics;
  numbered: boolean;
} {
  const filled = chains
    .map((chain) => chain.filter((log) => log.metrics.records > 0))
    .filter((chain) => chain.length > 0);
  const stepped = filled
    .map((chain) => chain.filter((log) => !log.numbered))
    .filter((chain) => chain.length > 0);
  const numbered = stepped.length === 0 && filled.length > 0;
  const layers = (numbered ? filled : stepped).map(joinAttempts);
  if (layers.length === 1) return { metrics: layers[0], numbered };

  const metrics = new Metrics();
  for (const layer of layers) metrics.absorb(layer);
  // Each logger has the same records.
  metrics.records = Math.max(0, ...layers.map((layer) => layer.records));
  return { metrics, numbered };
}
