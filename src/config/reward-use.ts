// How a stored run called a reward function, so that re-scoring can call it in the same way.
import { basename } from 'node:path';
import { trainerOf } from '../frameworks';
import { samePath } from '../platform/files';
import { asNumber } from '../platform/json';
import { holdsHiddenSecret } from '../platform/secrets';
import { isSettings, settingAt, type Settings } from '../platform/settings';
import type { Run } from '../run/run';
import { planResume } from './resuming';
import { rewardFunctionsIn } from './reward-secrets';

export interface RewardUse {
  /** With the real values of their secrets. */
  readonly kwargs: Settings;
  /** The arguments that are left out, since they hold a secret that no file has. */
  readonly lacking: readonly string[];
  readonly weight: number | undefined;
}

function usesOf(run: Run, path: string): Settings[] {
  const { info, stored } = run;
  if (info.origin === 'own') {
    const { settings } = planResume(stored, info.sweep?.variant).asItWas;
    return rewardFunctionsIn(settings)
      .map(([, use]) => use)
      .filter((use) => samePath(use.path, path));
  }
  const key = trainerOf(run).setting('reward_function_section')?.key;
  const use = key === undefined ? undefined : settingAt(stored.configs.at(0) ?? {}, key);
  // Another trainer's path may be relative, or on another machine.
  return isSettings(use) && basename(String(use.path)) === basename(path) ? [use] : [];
}

/** Undefined if the run did not use that file. */
export function rewardUseIn(run: Run, path: string, name: string | null): RewardUse | undefined {
  const uses = usesOf(run, path);
  const use =
    uses.find((each) => each.name === name) ??
    uses.find((each) => each.name === null || name === null);
  if (!use) return undefined;
  const given = Object.entries(isSettings(use.reward_kwargs) ? use.reward_kwargs : {});
  return {
    kwargs: Object.fromEntries(given.filter(([, value]) => !holdsHiddenSecret(value))),
    lacking: given.filter(([, value]) => holdsHiddenSecret(value)).map(([key]) => key),
    weight: asNumber(use.weight),
  };
}
