// Logits come in chunks of 16 million, so filling several chunks takes a while.
import { expect, test } from 'vitest';
import { installationAt } from '../../src/platform/installation';
import { randomStream } from '../../src/rl/random';
import { startEngine } from '../../src/train/engine/engine';
import { lacksNative } from '../support/engines';
import { ROOT } from '../support/files';
import { adapted, evaluate, GPT2 } from '../support/tiny-models';

test.for(['wasm', 'native'])(
  'on the %s engine, logits in many chunks give what each sequence gives alone',
  async (backend, { skip }) => {
    skip(backend === 'native' && lacksNative);
    expect((await startEngine(backend, installationAt(ROOT))).name).toBe(backend);
    const random = randomStream('chunks');
    // A chunk then holds 16 states, and the fifth is not kept for the way back.
    const model = adapted({ ...GPT2, vocab_size: 2 ** 20, n_embd: 2, n_head: 1, n_layer: 1 }, [
      'c_fc',
    ])(random);
    const sequences = Array.from({ length: 9 }, (_, i) => ({
      prompt: [i],
      response: [1, 2, 3, 4, 5, 6, 7, 8].map((id) => id * (i + 1)),
    }));
    const ones = new Array(72).fill(1);
    const together = evaluate(model, sequences, ones);
    const alone = sequences.map((sequence) => evaluate(model, [sequence], ones));
    expect([...together.logProb]).toEqual(
      alone.flatMap(({ logProb }) => Array.from(logProb, (p) => expect.closeTo(p, 3))),
    );
    expect(Math.hypot(...together.gradient.flat)).toBeGreaterThan(0.01);
    expect([...together.gradient.flat]).toEqual(
      Array.from(together.gradient.flat, (_, k) =>
        expect.closeTo(
          alone.reduce((total, { gradient }) => total + gradient.flat[k], 0),
          3,
        ),
      ),
    );
  },
);
