import { encodeSafetensors, SafetensorsFile } from '../../runs/io/safetensors';
import { fileError } from '../../runs/io/errors';

/** By Hugging Face's tensor names. */
export type Shapes = ReadonlyMap<string, readonly number[]>;

const sizeOf = (shape: readonly number[]): number => shape.reduce((a, b) => a * b, 1);

/** One number for each of a model's parameters: weights, gradients or optimiser moments. */
export class Parameters {
  readonly flat: Float32Array;
  /** Views into `flat`. */
  readonly parts: readonly { name: string; shape: number[]; data: Float32Array }[];

  constructor(readonly shapes: Shapes) {
    this.flat = new Float32Array([...shapes.values()].reduce((total, s) => total + sizeOf(s), 0));
    let end = 0;
    this.parts = [...shapes].map(([name, shape]) => ({
      name,
      shape: [...shape],
      data: this.flat.subarray(end, (end += sizeOf(shape))),
    }));
  }

  static read(path: string, shapes: Shapes): Parameters {
    const file = new SafetensorsFile(path);
    const parameters = new Parameters(shapes);
    for (const { name, shape, data } of parameters.parts) {
      if (file.shape(name).join() !== shape.join()) {
        throw fileError(
          path,
          `"${name}" has shape [${file.shape(name).join()}], and must have [${shape.join()}]`,
        );
      }
      data.set(file.read(name, 'F32'));
    }
    return parameters;
  }

  encode(): Uint8Array {
    return encodeSafetensors(new Map(this.parts.map((part) => [part.name, part])), {
      format: 'pt',
    });
  }
}
