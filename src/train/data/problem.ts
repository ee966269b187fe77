import type { JsonObject } from '../../platform/json';
import type { Message } from '../../run/step';

/** A prompt, and the row or the task that it came from. */
export interface Placed {
  readonly place: string;
  readonly prompt: string;
  readonly promptIds: readonly number[];
}

/** What is sampled for, with all that scoring may need. */
export interface Problem extends Placed {
  /** Only for a prompt that was given as ids or went through a chat template, which its text may not give back. */
  readonly prompt_ids?: readonly number[] | undefined;
  readonly prompt_turns?: readonly Message[] | undefined;
  /** The messages, as the row has them. */
  readonly messages?: unknown;
  readonly data_source?: string | undefined;
  readonly ground_truth?: unknown;
  readonly extra_info?: unknown;
  /** All but the prompt. */
  readonly columns: JsonObject;
}
