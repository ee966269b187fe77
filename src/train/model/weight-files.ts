// A model's weights on disk: one safetensors file or several, in float32, float16 or bfloat16.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileError } from '../../platform/errors';
import { listFolder } from '../../platform/files';
import { isObject, readJsonObject } from '../../platform/json';
import { SafetensorsFile } from '../../platform/safetensors';

export const WEIGHTS_FILE = 'model.safetensors';
export const WEIGHTS_INDEX = 'model.safetensors.index.json';

export const ONLY_PICKLES =
  "its weights are only in PyTorch's pickle format, which can run code when loaded. Convert them: load the model in transformers, and save_pretrained writes safetensors";

export function shardsIn(index: string): string[] {
  const { weight_map: map } = readJsonObject(index);
  const names = [...new Set(Object.values(isObject(map) ? map : {}))];
  if (
    names.length > 0 &&
    names.every((name) => typeof name === 'string' && /^[\w.-]+\.safetensors$/.test(name))
  )
    return names as string[];
  throw fileError(index, '"weight_map" must name safetensors files in the same folder');
}

/** Undefined if the folder has neither file. Shards that it names may be missing. */
export function weightPaths(folder: string): string[] | undefined {
  if (existsSync(join(folder, WEIGHTS_FILE))) return [join(folder, WEIGHTS_FILE)];
  const index = join(folder, WEIGHTS_INDEX);
  return existsSync(index) ? shardsIn(index).map((name) => join(folder, name)) : undefined;
}

let halves: Float32Array | undefined;

/** By its bits: a sign, 5 of exponent and 10 of fraction. */
const everyHalf = (): Float32Array =>
  (halves ??= Float32Array.from({ length: 2 ** 16 }, (_, bits) => {
    const exponent = (bits >> 10) & 31;
    const fraction = (bits & 1023) / 1024;
    const size =
      exponent === 0
        ? 2 ** -14 * fraction
        : exponent < 31
          ? 2 ** (exponent - 15) * (1 + fraction)
          : fraction
            ? NaN
            : Infinity;
    return bits >> 15 ? -size : size;
  }));

function floatsOf(file: SafetensorsFile, name: string): Float32Array {
  const type = file.type(name);
  if (type !== 'F16' && type !== 'BF16') return file.read(name, 'F32');
  const bits = file.read(name, type);
  const values = new Float32Array(bits.length);
  if (type === 'F16') {
    const table = everyHalf();
    for (let i = 0; i < bits.length; i++) values[i] = table[bits[i]];
  } else {
    // A bfloat16 is the upper half of a float32.
    const words = new Uint32Array(values.buffer);
    for (let i = 0; i < bits.length; i++) words[i] = bits[i] << 16;
  }
  return values;
}

export class WeightFiles {
  private readonly files: readonly SafetensorsFile[];

  /** `spellings` gives the names that a tensor may be stored under. */
  constructor(
    paths: readonly string[],
    private readonly spellings: (name: string) => string[] = (name) => [name],
  ) {
    this.files = paths.map((path) => new SafetensorsFile(path));
  }

  /** A model that was saved without its head lacks `root` at the start of each name. */
  static inFolder(folder: string, root: string): WeightFiles {
    const paths = weightPaths(folder);
    if (paths) return new WeightFiles(paths, (name) => [name, name.replace(root, '')]);
    const hasPickles = listFolder(folder).some((name) =>
      /^pytorch_model.*\.bin$|\.pth?$/.test(name),
    );
    throw fileError(folder, hasPickles ? ONLY_PICKLES : `this model has no ${WEIGHTS_FILE}`);
  }

  count(): number {
    return this.files.reduce((total, file) => total + file.names().length, 0);
  }

  has(name: string): boolean {
    return this.find(name) !== undefined;
  }

  read(name: string, shape: readonly number[]): Float32Array {
    const { file, stored } = this.find(name) ?? {
      file: this.files[0],
      stored: this.spellings(name)[0],
    };
    if (file.shape(stored).join() !== shape.join())
      throw fileError(
        file.path,
        `"${stored}" has shape [${file.shape(stored).join()}], and must have [${shape.join()}]`,
      );
    return floatsOf(file, stored);
  }

  private find(name: string): { file: SafetensorsFile; stored: string } | undefined {
    return this.spellings(name)
      .flatMap((stored) =>
        this.files.filter((file) => file.has(stored)).map((file) => ({ file, stored })),
      )
      .at(0);
  }
}
