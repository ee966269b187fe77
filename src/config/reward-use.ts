// How a stored run called a reward function, so that re-scoring can call it in the same way.
import { basename } from 'node:path';
import { trainerOf } from '../frameworks';
import { samePath } from '../platform/files';
import { asNumber } from '../platform/json';
import { holdsHiddenSecret } from '../platform/secrets';
import { isSettings, settingAt, type Settings } from '../platform/settings';
import type { Run } from '../run/run';
import { planResume } from './resuming';
import { missingSecrets, rewardFunctionsIn } from './reward-secrets';

export interface RewardUse {
  /** With the real values of their secrets. */
  readonly kwargs: Settings;
  /** The arguments that are left out, since they hold a secret that no file has. */
  readonly lacking: readonly string[];
  readonly weight: number | undefined;
}

function useOf(section: Settings, isLacking: (name: string, value: unknown) => boolean): RewardUse {
  const given = Object.entries(isSettings(section.reward_kwargs) ? section.reward_kwargs : {});
  return {
    kwargs: Object.fromEntries(given.filter(([name, value]) => !isLacking(name, value))),
    lacking: given.filter(([name, value]) => isLacking(name, value)).map(([name]) => name),
    weight: asNumber(section.weight),
  };
}

function ownUse({ info, stored }: Run, path: string, name: string | null): RewardUse | undefined {
  const { asItWas, file } = planResume(stored, info.sweep?.variant);
  const uses = rewardFunctionsIn(asItWas.settings).filter(([, use]) => samePath(use.path, path));
  const found =
    uses.find(([, use]) => use.name === name) ??
    uses.find(([, use]) => use.name === null || name === null);
  if (!found) return undefined;
  const [key, section] = found;
  const missing = missingSecrets(asItWas.settings, [file]);
  return useOf(section, (argument) =>
    missing.some((each) => `${each}.`.startsWith(`${key}.reward_kwargs.${argument}.`)),
  );
}

/** Undefined if the run did not use that file. */
export function rewardUseIn(run: Run, path: string, name: string | null): RewardUse | undefined {
  if (run.info.origin === 'own') return ownUse(run, path, name);
  const key = trainerOf(run).setting('reward_function_section')?.key;
  const section = key === undefined ? undefined : settingAt(run.stored.configs.at(0) ?? {}, key);
  // Another trainer's path may be relative, or on another machine.
  if (!isSettings(section) || basename(String(section.path)) !== basename(path)) return undefined;
  return useOf(section, (_, value) => holdsHiddenSecret(value));
}
