// How a stored run called a reward function, so that re-scoring can call it in the same way.
import { samePath } from '../platform/files';
import { asNumber } from '../platform/json';
import { holdsHiddenSecret } from '../platform/secrets';
import { isSettings, type Settings } from '../platform/settings';
import type { StoredSettings } from '../run/run';
import { planResume } from './resuming';
import { rewardFunctionsIn } from './reward-secrets';

export interface RewardUse {
  /** With the real values of their secrets. */
  readonly kwargs: Settings;
  /** The arguments that are left out, since they hold a secret that no file has. */
  readonly lacking: readonly string[];
  readonly weight: number | undefined;
}

/** Undefined if the run did not use that file. */
export function rewardUseIn(
  stored: StoredSettings,
  variant: string | undefined,
  path: string,
  name: string | null,
): RewardUse | undefined {
  const uses = rewardFunctionsIn(planResume(stored, variant).asItWas.settings)
    .map(([, use]) => use)
    .filter((use) => samePath(use.path, path));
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
