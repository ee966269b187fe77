// Builds a task's built-in model from nothing: its tokenizer, then supervised training on made-up
// responses. `npm run build:warm-start` saves the result in media/warm-start.

import { randomNormal, randomStream, type Random } from '../rl/random';
import { mean } from '../rl/statistics';
import { accumulateGradient } from './model/passes';
import { architectureOf } from './model/architecture';
import { passTokensFor } from './model/memory';
import type { Model } from './model/model';
import { Parameters } from './model/parameters';
import { modelShapes } from './model/tensor-names';
import { byteAlphabet, Tokenizer } from './model/tokenizer';
import { adamUpdate, freshAdam } from './optimiser';
import { CAREFUL, CARELESS, drawProblems, type Task } from './tasks/task';

const EOS = '<eos>';
const BATCH = 64;
const PEAK_RATE = 3e-3;
const WARM_UP_STEPS = 100;
const MAX_RESPONSE = 24;

/** Byte-level BPE, so that any text encodes, with merges that make each given word one token. */
function buildTokenizer(words: readonly string[]): { tokenizer: Tokenizer; size: number } {
  const alphabet = byteAlphabet();
  const vocabulary = new Set(alphabet);
  const merges: [string, string][] = [];
  for (const word of words) {
    Array.from(Buffer.from(word), (byte) => alphabet[byte]).reduce((start, next) => {
      if (!vocabulary.has(start + next)) merges.push([start, next]);
      vocabulary.add(start + next);
      return start + next;
    });
  }
  const vocab = Object.fromEntries([...vocabulary, EOS].map((token, id) => [token, id]));
  const byteLevel = {
    type: 'ByteLevel',
    add_prefix_space: false,
    trim_offsets: true,
    use_regex: true,
  };
  const plain = { single_word: false, lstrip: false, rstrip: false, normalized: false };
  const definition = {
    version: '1.0',
    added_tokens: [{ id: vocabulary.size, content: EOS, ...plain, special: true }],
    normalizer: null,
    pre_tokenizer: byteLevel,
    post_processor: byteLevel,
    decoder: byteLevel,
    model: { type: 'BPE', vocab, merges },
  };
  const settings = { tokenizer_class: 'PreTrainedTokenizerFast', eos_token: EOS, pad_token: EOS };
  return { tokenizer: new Tokenizer(definition, settings), size: vocabulary.size + 1 };
}

/** GPT-2's own 0.02 everywhere learns this task far more slowly. */
function initialDeviation(name: string, [fanIn]: readonly number[]): number {
  if (name.endsWith('.bias')) return 0;
  if (/\.w[tp]e\./.test(name)) return 0.3;
  if (name.startsWith('lm_head')) return 0.02;
  const damping = name.includes('attn.c_proj') ? 0.5 : name.includes('mlp.c_proj') ? 0.25 : 1;
  return damping / Math.sqrt(fanIn);
}

export function untrainedModel(task: Task, random: Random): Model {
  const { tokenizer, size } = buildTokenizer(task.words);
  const config = {
    architectures: ['GPT2LMHeadModel'],
    model_type: 'gpt2',
    activation_function: 'relu',
    tie_word_embeddings: false,
    vocab_size: size,
    n_positions: 64,
    n_embd: 64,
    n_layer: 2,
    n_head: 4,
    layer_norm_epsilon: 1e-5,
    attn_pdrop: 0,
    embd_pdrop: 0,
    resid_pdrop: 0,
    bos_token_id: size - 1,
    eos_token_id: size - 1,
  };
  const architecture = architectureOf(config, 'The built-in model');
  const parameters = new Parameters(modelShapes(architecture, ['language']));
  for (const { name, shape, data } of parameters.parts) {
    const deviation = initialDeviation(name, shape);
    if (/\.ln_.\.weight$/.test(name)) data.fill(1);
    else data.set(data.map(() => deviation * randomNormal(random)));
  }
  return {
    config,
    architecture,
    parameters,
    tokenizer,
    endIds: [size - 1],
    heads: ['language'],
    base: { name: 'untrained' },
    frozen: new Map(),
    passTokens: passTokensFor(architecture),
  };
}

/** `report` gets each step's cross-entropy. */
export function trainWarmStart(
  task: Task,
  steps: number,
  report: (step: number, loss: number) => void,
): Model {
  const random = randomStream('warm-start');
  const model = untrainedModel(task, random);
  const { tokenizer, parameters, endIds } = model;
  const adam = freshAdam(parameters.shapes);

  for (let step = 1; step <= steps; step++) {
    // A task is learned sharply only without noise, so the bad habits come second.
    const habits = step <= steps / 2 ? CAREFUL : CARELESS;
    const sequences = drawProblems(task, 'training', BATCH, random).map((problem) => {
      const response = [...tokenizer.encode(task.demonstrate(problem, habits, random)), endIds[0]];
      return {
        prompt: tokenizer.encode(problem.prompt),
        response: response.slice(0, MAX_RESPONSE),
      };
    });
    const gradient = new Parameters(parameters.shapes);
    accumulateGradient(
      model,
      sequences,
      { temperature: 1, withEntropy: false },
      ({ logProb }) => {
        report(step, -mean(logProb));
        return { logProb: logProb.map(() => -1 / logProb.length) };
      },
      gradient,
    );
    const lr = PEAK_RATE * Math.min(step / WARM_UP_STEPS, 1) * (1 - (step - 1) / steps);
    adamUpdate(parameters, gradient, adam, { lr, weight_decay: 0, maxNorm: 1 });
  }
  return model;
}
