import type { Step } from './step';

const MOST = 3;
const KEPT_MS = 60_000;

type Reading = Promise<Step | undefined>;

let recent: { run: object; version: string; step: Reading }[] = [];
const forget = setTimeout(() => (recent = []), KEPT_MS).unref();

/** Every view of a step asks for it, and analysis remembers its results by the step's identity. */
export function recentStep(run: object, version: string, read: () => Reading): Reading {
  forget.refresh();
  const known = recent.find((entry) => entry.run === run && entry.version === version);
  const entry = known ?? { run, version, step: read() };
  recent = [entry, ...recent.filter((other) => other !== entry)].slice(0, MOST);
  if (!known) entry.step.catch(() => (recent = recent.filter((other) => other !== entry)));
  return entry.step;
}
