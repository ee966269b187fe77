// RLLoggingBoard's token arrays. They have the tokens' text and no ids, and may differ in length.

import type { RolloutTokens, TokenTexts } from '../../run/step';
import { numberOf } from '../../run/values';
import type { Row } from '../log';
import { cell, type Columns, type Role } from './columns';

const SIGNALS: readonly [name: string, role: Role][] = [
  ['old_log_prob', 'logProbs'],
  ['ref_log_prob', 'referenceLogProbs'],
  ['value', 'values'],
  ['reward', 'tokenRewards'],
];
const SPECIAL = /^(<\|[\w|▁ -]+\|>|<\/?s>|<(pad|eos|bos|unk)>|\[(PAD|SEP|CLS|EOS)\])$/i;
const PADDING = /pad|endoftext/i;

/** Gives each text of one step an id below 0. */
export class TokenArrays {
  readonly signalNames = new Set<string>();
  private readonly ids = new Map<string, number>();
  private readonly texts: string[] = [];

  read(row: Row, columns: Columns): RolloutTokens | undefined {
    const listed = cell(row, columns.tokens);
    if (!Array.isArray(listed)) return undefined;
    const texts = listed.map(String);
    const arrays = SIGNALS.flatMap(([name, role]) => {
      const values = cell(row, columns[role]);
      return Array.isArray(values) ? [{ name, values }] : [];
    });
    const numbered = Math.max(0, ...arrays.map(({ values }) => values.length));
    const isPadding = (text = ''): boolean =>
      text === '' || (SPECIAL.test(text) && PADDING.test(text));
    while (arrays.length > 0 && texts.length > numbered && isPadding(texts.at(-1))) texts.pop();

    for (const { name } of arrays) this.signalNames.add(name);
    const signals = arrays.map(
      ({ name, values }) =>
        [name, Float32Array.from(texts, (_, t) => numberOf(values[t]) ?? NaN)] as const,
    );
    return {
      ids: Int32Array.from(texts, (text) => this.idOf(text)),
      signals: Object.fromEntries(signals),
    };
  }

  spell(ids: ArrayLike<number>): TokenTexts {
    const text = Array.from(ids, (id) => this.texts[-id - 1]);
    return { text, special: [...text.keys()].filter((t) => SPECIAL.test(text[t])) };
  }

  private idOf(text: string): number {
    const id = this.ids.get(text) ?? -this.texts.push(text);
    this.ids.set(text, id);
    return id;
  }
}
