// The one way to remember a result. It lives as long as the object that it is about.

/**
 * Gives `compute`, with each object's last result kept. It is computed again when `versionOf` gives
 * another value, and after a promise that failed.
 */
export function remembered<O extends object, A extends unknown[], T>(
  compute: (of: O, ...args: A) => T,
  versionOf?: (of: O, ...args: A) => string | number,
): (of: O, ...args: A) => T {
  const known = new WeakMap<O, { version: string | number | undefined; result: T }>();
  return (of, ...args) => {
    const version = versionOf?.(of, ...args);
    const last = known.get(of);
    if (last && last.version === version) return last.result;
    const result = compute(of, ...args);
    known.set(of, { version, result });
    if (result instanceof Promise) result.catch(() => known.delete(of));
    return result;
  };
}
