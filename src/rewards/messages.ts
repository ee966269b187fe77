// What Rollscope and a reward host say to each other, a line of JSON each. reward_host.py follows it too.
import type { JsonObject } from '../platform/json';

/** One response, with all that either signature may ask for. */
export interface RewardSample {
  readonly data_source: string | null;
  readonly solution_str: string;
  readonly ground_truth: unknown;
  readonly extra_info: unknown;
  /** As the data has it: text, or messages. */
  readonly prompt: unknown;
  /** The response as messages, where it is more than one with that text. */
  readonly completion?: unknown;
  readonly completion_ids: readonly number[];
  /** The other columns of its row. */
  readonly columns: JsonObject;
}

/** What TRL's functions read of the trainer. */
export interface TrainerState {
  readonly global_step: number;
  readonly max_steps: number;
}

/** `timeout` is in seconds, for loading or for one call. Past it the host ends itself. A host that is given a file of requests is under a debugger, and keeps no time. */
export type HostRequest = { readonly timeout: number } & (
  | {
      readonly load: {
        readonly path: string;
        readonly name: string | null;
        readonly reward_kwargs: JsonObject;
      };
    }
  /** `function` counts the loaded ones from 0. */
  | {
      readonly score: {
        readonly function: number;
        readonly samples: readonly RewardSample[];
        readonly state: TrainerState;
      };
    }
);

export type Frame = readonly [file: string, line: number];

export interface Loaded {
  readonly name: string;
  /** Where it is defined. */
  readonly line: number | null;
  /** The inputs that it names and has no other value for. */
  readonly parameters: readonly string[];
  /** Whether it takes all the samples in one call, as TRL's do. */
  readonly batch: boolean;
}

export interface Failure {
  readonly message: string;
  /** Innermost first. */
  readonly frames: readonly Frame[];
}

/** A request to score gets `results` until there is one for each sample, or a `failure`. */
export interface HostReply {
  readonly loaded?: Loaded;
  /** What the function returned. Numbers that are not finite are Python's bare NaN and Infinity, or those strings. */
  readonly results?: readonly unknown[];
  /** What it gave to TRL's `log_metric`. */
  readonly metrics?: readonly (readonly [name: string, value: unknown])[];
  readonly failure?: Failure;
}

/** Begins a reply on standard output. Any other line there was printed by the user's code. */
export const REPLY_MARK = '\x1erollscope ';

/** Under a debugger, `reward_kwargs` come as JSON in this variable, so that no file holds their secrets. */
export const KWARGS_VARIABLE = 'ROLLSCOPE_REWARD_KWARGS';
