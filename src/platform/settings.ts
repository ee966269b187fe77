// Settings as plain nested objects, before they are checked.

export type Settings = Readonly<Record<string, unknown>>;

export function isSettings(value: unknown): value is Settings {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Later layers win, key by key. */
export function mergeSettings(...layers: readonly Settings[]): Settings {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const below = merged.get(key);
    merged.set(key, isSettings(below) && isSettings(value) ? mergeSettings(below, value) : value);
  }
  return Object.fromEntries(merged);
}

/** A number in the path is a place in a list. */
export function settingAt(settings: Settings, path: string): unknown {
  return path
    .split('.')
    .reduce<unknown>(
      (value, key) =>
        typeof value === 'object' && value !== null ? (value as Settings)[key] : undefined,
      settings,
    );
}

/** `('a.b', 1)` → `{ a: { b: 1 } }` */
export function singleSetting(path: string, value: unknown): Settings {
  return path.split('.').reduceRight((inner, key) => ({ [key]: inner }), value) as Settings;
}

/** The leaves, by dotted path. */
export function flattenSettings(settings: Settings, prefix = ''): [path: string, value: unknown][] {
  return Object.entries(settings).flatMap(([key, value]): [string, unknown][] =>
    isSettings(value) ? flattenSettings(value, `${prefix}${key}.`) : [[prefix + key, value]],
  );
}
