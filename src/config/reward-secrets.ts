// The secrets of a run config. They can stand only in a reward function's `reward_kwargs`.
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { hideSecrets, holdsHiddenSecret } from '../platform/secrets';
import { flattenSettings, isSettings, settingAt, type Settings } from '../platform/settings';

/** `custom_reward_function`, and each of `reward_model.parts`, with its dotted key. */
export function rewardFunctionsIn(settings: Settings): [key: string, use: Settings][] {
  const parts = settingAt(settings, 'reward_model.parts');
  const all: [string, unknown][] = [
    ['custom_reward_function', settings.custom_reward_function],
    ...(Array.isArray(parts) ? parts : []).map((part: unknown, i): [string, unknown] => [
      `reward_model.parts.${i}`,
      part,
    ]),
  ];
  return all.filter((entry): entry is [string, Settings] => isSettings(entry[1]));
}

function mapKwargs(
  settings: Settings,
  change: (kwargs: Settings, key: string, use: Settings) => unknown,
): Settings {
  const copy = structuredClone(settings);
  for (const [key, use] of rewardFunctionsIn(copy)) {
    if (isSettings(use.reward_kwargs))
      Object.assign(use, { reward_kwargs: change(use.reward_kwargs, key, use) });
  }
  return copy;
}

/** As a run stores them. */
export const withoutSecrets = (settings: Settings): Settings => mapKwargs(settings, hideSecrets);

function restore(hidden: unknown, sources: readonly unknown[]): unknown {
  if (!holdsHiddenSecret(hidden)) return hidden;
  if (!isSettings(hidden))
    return sources.find((source) => source !== undefined && !holdsHiddenSecret(source)) ?? hidden;
  return Object.fromEntries(
    Object.entries(hidden).map(([name, item]) => [
      name,
      restore(
        item,
        sources.filter(isSettings).map((source) => source[name]),
      ),
    ]),
  );
}

const identityOf = ({ path, name }: Settings): string =>
  JSON.stringify([basename(String(path)), name ?? null]);

/** The arguments that say where a key is sent. */
function addressesIn(kwargs: unknown): string {
  const leaves = flattenSettings(isSettings(kwargs) ? hideSecrets(kwargs) : {});
  const addresses = leaves.filter(
    ([key, value]) =>
      /url|uri|host|endpoint|base|server|proxy|address/i.test(key) || String(value).includes('://'),
  );
  return JSON.stringify(addresses.sort());
}

/** With each hidden secret taken from the first source that has it for the same function and the same address. */
export function withSecretsFrom(settings: Settings, sources: readonly Settings[]): Settings {
  return mapKwargs(settings, (kwargs, key, use) => {
    const theirs = sources.flatMap((source) =>
      rewardFunctionsIn(source)
        // The parts may have been reordered, and one service's key must never go to another.
        .filter(
          ([, other]) =>
            identityOf(other) === identityOf(use) &&
            addressesIn(other.reward_kwargs) === addressesIn(kwargs),
        )
        .sort(([a], [b]) => Number(b === key) - Number(a === key))
        .map(([, other]) => other.reward_kwargs),
    );
    return restore(kwargs, theirs);
  });
}

/** The dotted keys of the secrets that are still hidden. Where the user has `written` that very text, it is no secret. */
export function missingSecrets(settings: Settings, written: readonly Settings[] = []): string[] {
  return rewardFunctionsIn(settings).flatMap(([key, { reward_kwargs }]) =>
    flattenSettings({ reward_kwargs }, `${key}.`)
      .filter(
        ([path, value]) =>
          holdsHiddenSecret(value) &&
          !written.some((source) => isDeepStrictEqual(settingAt(source, path), value)),
      )
      .map(([path]) => path),
  );
}
