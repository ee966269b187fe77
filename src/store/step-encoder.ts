import { stringifyJson } from '../platform/json';
import { encodeSafetensors, type TensorData } from '../platform/safetensors';
import {
  PAIR_SIDES,
  UNUSED_REASONS,
  type LengthLimits,
  type MicroBatch,
  type PreferenceLoss,
  type RolloutFacts,
  type RolloutText,
  type RolloutTokens,
  type Use,
} from '../run/step';
import {
  FLAG_COLUMNS,
  JSON_COLUMNS,
  MICRO_BATCH_COLUMNS,
  NUMBER_COLUMNS,
  REWARD_PART_PREFIX,
  SIGNAL_PREFIX,
  TEXT_COLUMNS,
  textOffsets,
} from './columns';
import { FORMAT, FORMAT_VERSION } from './layout';

export interface RolloutRecord extends RolloutFacts, RolloutText {
  readonly tokens?: RolloutTokens;
}

/** A number, flag, text or signal is stored only if every rollout has it. */
export interface StepRecord {
  readonly step: number;
  readonly split: string;
  /** This process's number, and how many write the step. The default is 0 of 1. */
  readonly writer?: { readonly index: number; readonly count: number };
  readonly limits: LengthLimits;
  readonly preferenceLoss?: PreferenceLoss | undefined;
  readonly rollouts: readonly RolloutRecord[];
  readonly microBatches?: readonly MicroBatch[];
  readonly uses?: readonly Use[];
}

type Column<T> = readonly (T | undefined)[];
type TokenArray = Float32Array | Int32Array | Uint8Array;

function isFull<T>(column: Column<T>): column is readonly T[] {
  return column.every((value) => value !== undefined);
}

class TensorTable {
  readonly tensors = new Map<string, TensorData>();

  numbers(name: string, column: Column<number>): void {
    if (isFull(column)) this.tensors.set(name, { data: Float64Array.from(column) });
  }

  integers(name: string, column: readonly number[]): void {
    this.tensors.set(name, { data: BigInt64Array.from(column, BigInt) });
  }

  bytes(name: string, column: Column<number | boolean>): void {
    if (isFull(column)) this.tensors.set(name, { data: Uint8Array.from(column, Number) });
  }

  offsets(name: string, rows: readonly { readonly length: number }[]): void {
    let end = 0;
    this.integers(name, [0, ...rows.map((row) => (end += row.length))]);
  }

  flat(name: string, type: new (length: number) => TokenArray, rows: Column<TokenArray>): void {
    if (!isFull(rows)) return;
    const data = new type(rows.reduce((total, row) => total + row.length, 0));
    let at = 0;
    for (const row of rows) {
      data.set(row, at);
      at += row.length;
    }
    this.tensors.set(name, { data });
  }

  text(name: string, column: Column<string>): void {
    if (!isFull(column)) return;
    const rows = column.map((text) => Buffer.from(text));
    this.flat(name, Uint8Array, rows);
    this.offsets(textOffsets(name), rows);
  }
}

function addRollouts(table: TensorTable, rollouts: readonly RolloutRecord[]): void {
  const column = <T>(pick: (rollout: RolloutRecord) => T): T[] => rollouts.map(pick);
  for (const name of ['group', ...TEXT_COLUMNS] as const) {
    table.text(
      `rollout/${name}`,
      column((r) => r[name]),
    );
  }
  for (const name of JSON_COLUMNS) {
    const json = column((r) => (r[name] === undefined ? '' : stringifyJson(r[name])));
    if (json.some(Boolean)) table.text(`rollout/${name}`, json);
  }
  for (const name of NUMBER_COLUMNS)
    table.numbers(
      `rollout/${name}`,
      column((r) => r[name]),
    );
  for (const name of FLAG_COLUMNS)
    table.bytes(
      `rollout/${name}`,
      column((r) => r[name]),
    );
  for (const part of new Set(rollouts.flatMap((r) => Object.keys(r.reward_parts ?? {})))) {
    table.numbers(
      REWARD_PART_PREFIX + part,
      column((r) => r.reward_parts?.[part] ?? NaN),
    );
  }
  const reasons = [null, ...UNUSED_REASONS];
  const unused = column((r) => (r.unused === undefined ? undefined : reasons.indexOf(r.unused)));
  table.bytes('rollout/unused', unused);
  table.bytes(
    'rollout/side',
    column((r) => r.side && 1 + PAIR_SIDES.indexOf(r.side)),
  );
  if (rollouts.some((r) => r.replayed_from !== undefined))
    table.integers(
      'rollout/replayed_from',
      column((r) => r.replayed_from ?? -1),
    );
  if (rollouts.some((r) => r.prompt_turns))
    table.text(
      'rollout/messages',
      column((r) => (r.prompt_turns ? stringifyJson(r.prompt_turns) : '')),
    );
}

function addTokens(table: TensorTable, rows: readonly RolloutTokens[]): void {
  const ids = rows.map((row) => row.ids);
  table.offsets('token/offsets', ids);
  table.flat('token/id', Int32Array, ids);
  table.flat(
    'token/mask',
    Uint8Array,
    rows.map((row) => row.mask),
  );
  for (const name of Object.keys(rows.at(0)?.signals ?? {})) {
    table.flat(
      SIGNAL_PREFIX + name,
      Float32Array,
      rows.map((row) => row.signals[name]),
    );
  }
  const turns = rows.map((row) => row.turns ?? []);
  if (turns.some((row) => row.length > 0)) {
    table.offsets('turn/offsets', turns);
    table.integers(
      'turn/start',
      turns.flat().map((turn) => turn.start),
    );
    table.text(
      'turn/role',
      turns.flat().map((turn) => turn.role),
    );
  }
}

function addUses(table: TensorTable, uses: readonly Use[], batches: readonly MicroBatch[]): void {
  const logProbs = uses.map((use) => use.log_prob);
  table.integers(
    'use/rollout',
    uses.map((use) => use.rollout),
  );
  table.integers(
    'use/micro_batch',
    uses.map((use) => use.micro_batch),
  );
  table.numbers(
    'use/weight',
    uses.map((use) => use.weight),
  );
  table.offsets('use/offsets', logProbs);
  table.flat('use/log_prob', Float32Array, logProbs);
  table.flat(
    'use/derivative',
    Float32Array,
    uses.map((use) => use.recorded?.derivative),
  );
  table.flat(
    'use/clip',
    Uint8Array,
    uses.map((use) => use.recorded?.clip),
  );
  table.numbers(
    'micro_batch/kl_loss_coef',
    batches.map((batch) => batch.kl_loss_coef),
  );

  const column = <K extends keyof MicroBatch>(name: K): [string, MicroBatch[K][]] => [
    `micro_batch/${name}`,
    batches.map((batch) => batch[name]),
  ];
  for (const name of MICRO_BATCH_COLUMNS.I64) table.integers(...column(name));
  for (const name of MICRO_BATCH_COLUMNS.F64) table.numbers(...column(name));
  for (const name of MICRO_BATCH_COLUMNS.text) table.text(...column(name));
}

export function encodeStep(record: StepRecord): Uint8Array {
  const { rollouts, uses = [], microBatches = [], limits } = record;
  const table = new TensorTable();
  addRollouts(table, rollouts);
  const tokens = rollouts.map((rollout) => rollout.tokens);
  if (isFull(tokens)) addTokens(table, tokens);
  if (uses.length > 0) addUses(table, uses, microBatches);

  const header = {
    format: FORMAT,
    version: FORMAT_VERSION,
    step: record.step,
    split: record.split,
    writer: record.writer?.index ?? 0,
    writers: record.writer?.count ?? 1,
    max_response_length: limits.cap,
    overlong_after: limits.penaltyAfter,
    overlong_penalty: limits.penaltyOff ? 'off' : undefined,
    preference_loss: record.preferenceLoss && stringifyJson(record.preferenceLoss),
  };
  const given = Object.entries(header).filter(([, value]) => value !== undefined);
  return encodeSafetensors(
    table.tensors,
    Object.fromEntries(given.map(([k, v]) => [k, String(v)])),
  );
}
