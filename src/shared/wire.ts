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

const ARRAY_TAG = '$typedArray';
const ARRAY_TYPES: readonly ArrayType[] = [
  Float64Array,
  Float32Array,
  Int32Array,
  Uint32Array,
  Int16Array,
  Uint16Array,
  Int8Array,
  Uint8Array,
];
const NEWLINE = 10;

/** A message that has been through `toWire`, as an HTTP body: a line of JSON, then the buffer that its arrays share. */
export function toBody(wired: unknown): Blob {
  let shared = new ArrayBuffer(0);
  const json = JSON.stringify(wired, (_, value: unknown) => {
    if (!ArrayBuffer.isView(value)) return value;
    shared = value.buffer as ArrayBuffer;
    const type = ARRAY_TYPES.findIndex((candidate) => value instanceof candidate);
    return { [ARRAY_TAG]: [type, value.byteOffset, (value as NumberArray).length] };
  });
  return new Blob([json, '\n', shared]);
}

/** Gives what `toBody` was given. */
export function fromBody(body: ArrayBuffer): unknown {
  const jsonEnd = new Uint8Array(body).indexOf(NEWLINE);
  const shared = body.slice(jsonEnd + 1);
  return mapLeaves(JSON.parse(new TextDecoder().decode(body.slice(0, jsonEnd))), (value) => {
    const tagged = typeof value === 'object' && value !== null && ARRAY_TAG in value;
    if (!tagged || !Array.isArray(value[ARRAY_TAG])) return value;
    const [type, offset, length] = value[ARRAY_TAG] as number[];
    return new ARRAY_TYPES[type](shared, offset, length);
  });
}
