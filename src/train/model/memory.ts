// How much memory a model takes, so that passes fit and a run that cannot is refused.

import { InputError } from '../../platform/errors';
import { machineShare, type MachineShare } from '../../platform/machine';
import type { Architecture } from './architecture';
import { countOf } from './parameters';
import { modelShapes } from './tensor-names';

const FLOAT = 4;
const GB = 2 ** 30;
/** For one pass's saved activations, and for the key-value cache. */
const PASS_BYTES = GB;
const CACHE_BYTES = GB / 2;
const MAX_CACHED_ROWS = 256;
/** Those two, chunks of logits, the tokenizer and Node. */
const WORKING_BYTES = 2 * GB;
/** The reference, the weights and the engine's copy, their gradient, two moments, and a checkpoint's. */
const COPIES_IN_FULL = 7;
/** Of the 4 GB that WebAssembly can address, what is left for weights. */
const WASM_WEIGHT_BYTES = 1.5 * GB;
/** A checkpoint's files are each written from one buffer. */
const MAX_FULL_PARAMETERS = 5e8;

const parameterCount = (architecture: Architecture): number =>
  countOf(modelShapes(architecture, ['language']));

/** Above this, a model is trained with LoRA unless told otherwise, and on every core. */
export const isLarge = (architecture: Architecture): boolean => parameterCount(architecture) > 1e7;

const tokenBytes = ({ layers, width, innerWidth }: Architecture): number =>
  FLOAT * layers * (14 * width + 6 * innerWidth);

/** What a pass saves of one sequence, which cannot be split. Attention's weights grow with its square. */
const sequenceBytes = (architecture: Architecture, tokens: number): number =>
  tokens * tokenBytes(architecture) +
  FLOAT * architecture.layers * architecture.heads * tokens ** 2;

/** The tokens of one pass, when the config does not say. */
export function passTokensFor(architecture: Architecture): number {
  return Math.max(Math.floor(PASS_BYTES / tokenBytes(architecture)), 1);
}

/** How many responses can be sampled at once. */
export function cachedRowsFor(
  { layers, keyHeads, headSize }: Architecture,
  length: number,
): number {
  const row = FLOAT * 2 * layers * keyHeads * headSize * length;
  return Math.min(Math.max(Math.floor(CACHE_BYTES / row), 1), MAX_CACHED_ROWS);
}

export interface Room {
  readonly withLora: boolean;
  /** Undefined if it is not known yet. */
  readonly engine?: 'native' | 'wasm' | undefined;
  /** Of the longest prompt with its response, if that is known yet. */
  readonly tokens?: number;
  readonly machine?: Pick<MachineShare, 'bytes' | 'trainers'>;
}

/** Throws if the model is too large. `name` is what the user called it. */
export function checkFits(
  name: string,
  architecture: Architecture,
  { withLora, engine, tokens = 0, machine = machineShare() }: Room,
): void {
  const count = parameterCount(architecture);
  const gigabytes = (bytes: number): string => `${(bytes / GB).toFixed(1)} GB`;
  const available =
    machine.trainers > 1
      ? `With --jobs ${machine.trainers}, each run has ${gigabytes(machine.bytes)}`
      : `This machine has ${gigabytes(machine.bytes)}`;
  const refuse = (cause: string, advice: string): never => {
    const size =
      count < 1e9 ? `${Math.round(count / 1e6)} million` : `${(count / 1e9).toFixed(1)} billion`;
    const lora = withLora ? '' : 'Set lora.rank above 0, or ';
    throw new InputError(
      `${name} has ${size} parameters, ${cause}. ${lora}${lora ? advice.toLowerCase() : advice}.`,
    );
  };
  const needed = FLOAT * count * (withLora ? 1 : COPIES_IN_FULL) + WORKING_BYTES;
  if (isLarge(architecture) && needed > machine.bytes)
    refuse(
      `and training it in float32 needs about ${gigabytes(needed)}. ${available}`,
      'Choose a smaller model',
    );
  const withSequence = needed + sequenceBytes(architecture, tokens) - PASS_BYTES;
  if (withSequence > Math.max(needed, machine.bytes))
    throw new InputError(
      `${name} needs about ${gigabytes(withSequence)} to train on a prompt and response of ${tokens} tokens. ${available}. Lower data.max_response_length, or shorten the longest rows.`,
    );
  if (!withLora && count > MAX_FULL_PARAMETERS)
    refuse('and at most 500 million can be trained in full', 'Choose a smaller model');
  if (engine === 'wasm' && FLOAT * count * (withLora ? 1 : 2) > WASM_WEIGHT_BYTES)
    refuse(
      `and the WebAssembly engine has room for ${gigabytes(WASM_WEIGHT_BYTES)} of float32 weights`,
      'Set up the native engine',
    );
}
