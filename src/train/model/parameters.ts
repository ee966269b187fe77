import { encodeSafetensors } from '../../platform/safetensors';
import type { WeightFiles } from './weight-files';

/** By Hugging Face's tensor names. */
export type Shapes = ReadonlyMap<string, readonly number[]>;

const sizeOf = (shape: readonly number[]): number => shape.reduce((a, b) => a * b, 1);

export const countOf = (shapes: Shapes): number =>
  [...shapes.values()].reduce((total, shape) => total + sizeOf(shape), 0);

/** One number for each of the parameters that are trained: weights, gradients or optimiser moments. */
export class Parameters {
  readonly flat: Float32Array;
  /** Views into `flat`. */
  readonly parts: readonly { name: string; shape: number[]; data: Float32Array }[];

  constructor(readonly shapes: Shapes) {
    this.flat = new Float32Array(countOf(shapes));
    let end = 0;
    this.parts = [...shapes].map(([name, shape]) => ({
      name,
      shape: [...shape],
      data: this.flat.subarray(end, (end += sizeOf(shape))),
    }));
  }

  read(files: WeightFiles, except: readonly string[] = []): this {
    for (const { name, shape, data } of this.parts)
      if (!except.includes(name)) data.set(files.read(name, shape));
    return this;
  }

  encode(prefix = ''): Uint8Array {
    return encodeSafetensors(new Map(this.parts.map((part) => [prefix + part.name, part])), {
      format: 'pt',
    });
  }
}
