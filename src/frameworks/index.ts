// The frameworks that Rollscope knows, and which of them wrote a run.
import { remembered } from '../platform/cache';
import type { Run } from '../run/run';
import type { Evidence, Framework, SettingName, Trainer } from './framework';
import type { FormatTraits, LogReaders } from './log-readers';
import { bareName } from './names';
import { openRlhf } from './openrlhf';
import { rollscope } from './rollscope';
import { trl } from './trl';
import { unknown } from './unknown';
import { verl } from './verl';

/** The first whose signature matches a series decides. */
export const FRAMEWORKS: readonly Framework[] = [verl, openRlhf, trl];

export const OWN_FRAMEWORK = rollscope;

/** Each framework's reader of one kind, where it has one. */
export function logReaders<K extends keyof LogReaders>(kind: K): NonNullable<LogReaders[K]>[] {
  return FRAMEWORKS.flatMap(({ logs }) => {
    const reader = logs?.[kind];
    return reader ? [reader] : [];
  });
}

/** The framework whose format this is, with the format's traits. */
export function ownerOfFormat(
  format: string,
): { framework: Framework; traits: FormatTraits } | undefined {
  const framework = FRAMEWORKS.find(({ logs }) => logs && Object.hasOwn(logs.formats, format));
  return framework?.logs && { framework, traits: framework.logs.formats[format] };
}

const comparable = (names: Iterable<string>): string[] =>
  Array.from(names, (name) => bareName(name).toLowerCase());

/** Undefined if the series' names do not say whose they are. */
export function frameworkOfSeries(names: Iterable<string>): Framework | undefined {
  const series = comparable(names);
  return FRAMEWORKS.find(({ signature }) => series.some((name) => signature?.test(name)));
}

/** The same, with which of the framework's trainers it is, such as `TRL DPO`. */
export function trainerLabelOfSeries(names: Iterable<string>): string | undefined {
  const all = [...names];
  return frameworkOfSeries(all)?.trainer({ series: comparable(all), config: {} }).label;
}

/** What a run's trainer is known by. */
export type Identifiable = Pick<Run, 'metrics' | 'revision'> & {
  readonly info: Pick<Run['info'], 'origin' | 'recordedAs' | 'config' | 'sources'>;
};

function frameworkWriting({ info, metrics }: Identifiable): Framework {
  if (info.origin === 'own') return OWN_FRAMEWORK;
  const owners = (info.sources ?? []).flatMap(({ format }) => ownerOfFormat(format) ?? []);
  return (
    FRAMEWORKS.find(({ id }) => `${info.recordedAs}-`.startsWith(`${id}-`)) ??
    frameworkOfSeries(metrics.series.keys()) ??
    owners.findLast(({ traits }) => traits.namesWriter)?.framework ??
    unknown
  );
}

/** A live run is looked at again when it changes, since its first records may not tell. */
const resolved = remembered(
  (run: Identifiable): { framework: Framework; trainer: Trainer } => {
    const { config = {}, recordedAs } = run.info;
    const evidence: Evidence = {
      series: comparable(run.metrics.series.keys()),
      config,
      recordedAs,
    };
    const framework = frameworkWriting(run);
    return { framework, trainer: framework.trainer(evidence) };
  },
  (run) => run.revision,
);

export const frameworkOf = (run: Identifiable): Framework => resolved(run).framework;
export const trainerOf = (run: Identifiable): Trainer => resolved(run).trainer;

/** A framework's newest version, for a run that it did not train. */
export const newestTrainer = (framework: Framework): Trainer =>
  framework.trainer({ series: [], config: {} });

/** To go with its keys, where they are those of the newest version for want of evidence. */
export const versionNoteOf = ({ label, assumedVersion }: Trainer): string | undefined =>
  assumedVersion && `The run does not show its version, so this is for ${label} ${assumedVersion}.`;

/** A setting's dotted key in a config of Rollscope's own trainer. */
export const ownKeyOf = (name: SettingName): string =>
  newestTrainer(OWN_FRAMEWORK).setting(name)?.key ?? name;
