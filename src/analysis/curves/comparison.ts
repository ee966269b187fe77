// Several runs side by side, whichever trainers wrote them.

import { bareName, type Framework } from '../../frameworks';
import { CONCEPT_IDS } from '../../frameworks/meanings';
import { flattenSettings, settingAt } from '../../platform/settings';
import type { Run } from '../../run/run';
import { describeSeries, type SeriesInfo } from '../overview';

/** One run's series. `run` is its place among those compared. */
export interface ComparedLine {
  readonly run: number;
  readonly name: string;
  /** With these, it is the mean of that series over them. */
  readonly seeds?: readonly number[] | undefined;
}

/** What one chart overlays. */
export interface ComparedSeries extends Pick<SeriesInfo, 'unit' | 'about' | 'concept'> {
  readonly key: string;
  readonly title: string;
  readonly lines: (ComparedLine & Pick<SeriesInfo, 'caution' | 'derived'>)[];
}

/** By concept where there is one, and else by name. Those that several runs have come first. */
export function compareSeries(runs: readonly Run[]): ComparedSeries[] {
  const charts = new Map<string, ComparedSeries>();
  runs.forEach((run, index) => {
    for (const { name, concept, of, title, unit, about, caution, derived } of describeSeries(run)) {
      // Accuracy on one dataset says nothing of accuracy on another.
      const key = concept ? [concept, of, unit].join() : ` ${bareName(name)}`;
      const heading =
        concept && of !== undefined && !title?.endsWith(of)
          ? `${title ?? ''}: ${of}`
          : (title ?? bareName(name));
      const chart = charts.get(key) ?? { key, title: heading, concept, unit, about, lines: [] };
      if (concept || chart.lines.at(-1)?.run !== index)
        chart.lines.push({ run: index, name, caution, derived });
      charts.set(key, chart);
    }
  });
  const rank = ({ concept, lines }: ComparedSeries): number => {
    const shared = lines.some((line) => line.run !== lines[0].run);
    return (concept ? CONCEPT_IDS.indexOf(concept) : 1000) + (shared ? 0 : concept ? 100 : 1000);
  };
  return [...charts.values()].sort((a, b) => rank(a) - rank(b));
}

type Keys = Readonly<Partial<Record<Framework, readonly string[]>>>;

const verlKeys = (...keys: string[]): Keys => ({
  verl: keys.map((key) => `actor_rollout_ref.${key}`),
  rollscope: keys,
});
const sameKey = (key: string): Keys => ({ verl: [key], rollscope: [key] });

/** Settings that mean the same under each trainer's key. The first key that has a value counts. */
const COMMON_SETTINGS: Readonly<Record<string, Keys>> = {
  Model: {
    verl: ['actor_rollout_ref.model.path'],
    trl: ['_name_or_path', 'model_name_or_path'],
    openrlhf: ['pretrain'],
  },
  'Learning rate': {
    ...verlKeys('actor.optim.lr'),
    trl: ['learning_rate'],
    openrlhf: ['actor_learning_rate'],
  },
  'Group size': {
    ...verlKeys('rollout.n'),
    trl: ['num_generations'],
    openrlhf: ['n_samples_per_prompt'],
  },
  'Length cap': {
    ...sameKey('data.max_response_length'),
    trl: ['max_completion_length'],
    openrlhf: ['generate_max_len'],
  },
  Temperature: {
    ...verlKeys('rollout.temperature'),
    trl: ['temperature'],
    openrlhf: ['temperature'],
  },
  'Lower clip': { ...verlKeys('actor.clip_ratio_low', 'actor.clip_ratio'), trl: ['epsilon'] },
  'Upper clip': {
    ...verlKeys('actor.clip_ratio_high', 'actor.clip_ratio'),
    trl: ['epsilon_high', 'epsilon'],
  },
  'Passes over a batch': {
    ...verlKeys('actor.ppo_epochs'),
    trl: ['num_iterations'],
    openrlhf: ['max_epochs'],
  },
  'Gradient clip': {
    ...verlKeys('actor.grad_clip'),
    trl: ['max_grad_norm'],
    openrlhf: ['max_norm'],
  },
};

export interface ComparedSetting {
  readonly label: string;
  /** For each run, its key and its value as JSON. Null where it has none. */
  readonly cells: readonly ({ readonly key: string; readonly value: string } | null)[];
  readonly differs: boolean;
}

export interface ComparedSettings {
  readonly common: readonly ComparedSetting[];
  /** The keys whose values differ between runs of one trainer. */
  readonly differences: readonly ComparedSetting[];
  /** The runs that logged no config. */
  readonly unlogged: readonly number[];
}

const family = ({ info }: Run): Framework =>
  info.framework.startsWith('trl') ? 'trl' : info.framework;

function row(label: string, cells: ComparedSetting['cells']): ComparedSetting {
  return { label, cells, differs: new Set(cells.flatMap((cell) => cell?.value ?? [])).size > 1 };
}

export function compareSettings(runs: readonly Run[]): ComparedSettings {
  const common = Object.entries(COMMON_SETTINGS).map(([label, keys]) => {
    const cells = runs.map((run) => {
      const values = keys[family(run)]?.map((key) => ({
        key,
        value: JSON.stringify(settingAt(run.info.config ?? {}, key) ?? null),
      }));
      return values?.find(({ value }) => value !== 'null') ?? null;
    });
    return row(label, cells);
  });

  const flat = runs.map(({ info }) => new Map(flattenSettings(info.config ?? {})));
  const differences = [...new Set(flat.flatMap((settings) => [...settings.keys()]))]
    .sort()
    .flatMap((key) => {
      const cells = flat.map((settings) =>
        settings.has(key) ? { key, value: JSON.stringify(settings.get(key) ?? null) } : null,
      );
      const owners = runs.filter((_, i) => cells[i]).map(family);
      // trainer_state.json has only a few of the settings.
      const fullest = Math.max(...flat.map((settings) => (settings.has(key) ? settings.size : 0)));
      const setElsewhere = runs.some(
        (run, i) => !cells[i] && flat[i].size > fullest / 2 && owners.includes(family(run)),
      );
      const compared = row(key, cells);
      return compared.differs || setElsewhere ? { ...compared, differs: true } : [];
    });
  return {
    common: common.filter(({ cells }) => cells.some(Boolean)),
    differences,
    unlogged: runs.flatMap(({ info }, i) => (info.config ? [] : i)),
  };
}
