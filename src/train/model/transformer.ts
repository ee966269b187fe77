// GPT-2 and Llama as `transformers` computes them, without dropout.

import * as tf from '@tensorflow/tfjs-core';
import { floats, kernels as k } from '../engine/kernels';
import {
  activation,
  beside,
  chain,
  gated,
  linear,
  norm,
  residual,
  takeRows,
  weightOf,
  type Layer,
  type Pass,
} from './layers';
import type { Model } from './model';
import type { Parameters } from './parameters';
import { tensorNames } from './tensor-names';

/** Lends `work` a pass, and frees all that it made. With `gradient`, its layers have a way back, and add to that. */
export function withPass<T>(
  model: Model,
  gradient: Parameters | undefined,
  work: (pass: Pass) => T,
): T {
  const { architecture, frozen, parameters, lora } = model;
  const sums = new Map(gradient?.parts.map(({ name, data }) => [name, data]));
  const saved: tf.Tensor[] = [];
  tf.engine().startScope();
  try {
    const own = parameters.parts.map(
      ({ name, data, shape }) => [name, floats(data, shape)] as const,
    );
    return work({
      architecture,
      weights: new Map([...frozen, ...own]),
      loraScale: lora ? lora.alpha / lora.rank : 0,
      save(...tensors) {
        if (gradient) saved.push(...tensors);
      },
      scoped(inner) {
        const before = saved.length;
        return tf.tidy(() => [inner(), ...saved.slice(before)])[0];
      },
      train(name, compute) {
        const sum = sums.get(name);
        if (!sum) return;
        const values = compute().dataSync();
        for (let i = 0; i < sum.length; i++) sum[i] += values[i];
      },
    });
  } finally {
    tf.engine().endScope();
  }
}

export interface Tokens {
  /** [tokens] */
  readonly ids: Int32Array;
  readonly positions: Int32Array;
  /** The tokens whose last hidden state is wanted. The default is all. */
  readonly outputs?: Int32Array;
}

/** `hidden` is [outputs, width], for a head to read. `back` takes the derivative in it. */
export function transformer(
  pass: Pass,
  { ids, positions, outputs }: Tokens,
  attention: Layer,
): { hidden: tf.Tensor; back: (dy: tf.Tensor) => void } {
  const names = tensorNames(pass.architecture);
  const blocks = names.blocks.flatMap(
    ({ norms, attentionIn, attentionOut, feedIn, feedOut }, i) => {
      const attending = beside(attentionIn.map((part) => linear(pass, part)));
      const first = chain(pass, linear(pass, feedIn[0]), activation(pass));
      const feeding = feedIn.length > 1 ? gated(pass, first, linear(pass, feedIn[1])) : first;
      return [
        residual(
          chain(pass, norm(pass, norms[0]), attending, attention, linear(pass, attentionOut)),
        ),
        // After the last attention, no token affects another, so only the wanted ones go on.
        ...(outputs && i === names.blocks.length - 1 ? [takeRows(outputs)] : []),
        residual(chain(pass, norm(pass, norms[1]), feeding, linear(pass, feedOut))),
      ];
    },
  );

  const tables = [
    [names.embedding, ids] as const,
    ...(names.positionEmbedding ? [[names.positionEmbedding, positions] as const] : []),
  ];
  const embedded = tables.map(([name, indexes]) => ({
    name,
    ...takeRows(indexes)(weightOf(pass, name)),
  }));
  const input = embedded.map(({ value }) => value).reduce((a, b) => k.add(a, b));
  const { value, back } = chain(pass, ...blocks, norm(pass, names.lastNorm))(input);
  return {
    hidden: value,
    back(dy) {
      const dInput = back(dy);
      for (const table of embedded) pass.train(table.name, () => table.back(dInput));
    },
  };
}
