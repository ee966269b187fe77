// Metrics from a step file. Nothing here comes from src.
import { tokenLosses } from './step-file';

export const sum = (values) => values.reduce((a, b) => a + b, 0);
export const mean = (values) => sum(values) / values.length;

export function byKey(items, key) {
  const groups = new Map();
  for (const item of items) groups.set(key(item), [...(groups.get(key(item)) ?? []), item]);
  return [...groups.values()];
}

export const updatesOf = (file) =>
  byKey(file.uses, ({ batch }) => `${batch.epoch} ${batch.update}`);

export function recompute(file) {
  const updates = updatesOf(file).map((uses) => uses.flatMap((use) => tokenLosses(file, use)));
  const share = (...states) =>
    mean(updates.map((tokens) => mean(tokens.map((t) => +states.includes(t.clip)))));
  return {
    'actor/pg_loss': mean(updates.map((tokens) => sum(tokens.map((t) => t.loss)))),
    'actor/pg_clipfrac': share('high', 'low'),
    'actor/clipfrac_high': share('high'),
    'actor/clipfrac_low': share('low'),
    'actor/pg_clipfrac_lower': share('dual'),
    'actor/ppo_kl': mean(updates.map((tokens) => mean(tokens.map((t) => -t.d)))),
  };
}
