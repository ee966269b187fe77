// What VS Code does to a webview message, and how ours get through whole:
//
// - It is sent as JSON, which turns NaN and the infinities into null. A reward of NaN is just what a
//   user needs to see.
// - A typed array is sent with its whole buffer, and the buffers are counted in one byte. In a message
//   with about 250 or more, the rest arrive empty. So all of a message's arrays share one buffer.

const TAG = '$nonFinite';
const ALIGNMENT = 8;

type ArrayType = new (buffer: ArrayBuffer, offset: number, length: number) => ArrayBufferView;
type NumberArray = ArrayBufferView & { readonly length: number };

function mapLeaves(value: unknown, replace: (value: unknown) => unknown): unknown {
  const replaced = replace(value);
  if (!Object.is(replaced, value)) return replaced;
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, replace));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapLeaves(item, replace)]),
  );
}

const room = ({ byteLength }: ArrayBufferView): number =>
  Math.ceil(byteLength / ALIGNMENT) * ALIGNMENT;

export function toWire(message: unknown): unknown {
  let size = 0;
  const tagged = mapLeaves(message, (value) => {
    if (ArrayBuffer.isView(value)) size += room(value);
    return typeof value === 'number' && !Number.isFinite(value) ? { [TAG]: String(value) } : value;
  });

  const shared = new Uint8Array(size);
  let filled = 0;
  return mapLeaves(tagged, (value) => {
    if (!ArrayBuffer.isView(value)) return value;
    const start = filled;
    filled += room(value);
    shared.set(new Uint8Array(value.buffer, value.byteOffset, value.byteLength), start);
    return new (value.constructor as ArrayType)(
      shared.buffer,
      start,
      (value as NumberArray).length,
    );
  });
}

export function fromWire(message: unknown): unknown {
  return mapLeaves(message, (value) => {
    const tagged = typeof value === 'object' && value !== null && TAG in value;
    return tagged && typeof value[TAG] === 'string' ? Number(value[TAG]) : value;
  });
}
