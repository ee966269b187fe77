// VS Code sends webview messages as JSON, apart from typed arrays, and JSON turns NaN and the
// infinities into null. A reward of NaN is just what a user needs to see.

const TAG = '$nonFinite';

function mapLeaves(value: unknown, replace: (value: unknown) => unknown): unknown {
  const replaced = replace(value);
  if (!Object.is(replaced, value)) return replaced;
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, replace));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapLeaves(item, replace)]),
  );
}

export function toWire(message: unknown): unknown {
  return mapLeaves(message, (value) =>
    typeof value === 'number' && !Number.isFinite(value) ? { [TAG]: String(value) } : value,
  );
}

export function fromWire(message: unknown): unknown {
  return mapLeaves(message, (value) => {
    const tagged = typeof value === 'object' && value !== null && TAG in value;
    return tagged && typeof value[TAG] === 'string' ? Number(value[TAG]) : value;
  });
}
