// The filter language of the panel's search box and of `rollscope rollouts --where`:
//
//   reward<0 overlong -truncated length>=12 "Answer: 7" /(wait ){3}/
//
// Every term must hold. A leading minus turns a term round.

import { InputError } from '../../platform/errors';
import { withinTime } from '../../platform/time-limit';
import { hashText } from '../../rl/random';
import type { Rollout, RolloutText } from '../../run/step';

export class QueryError extends InputError {}

/** Text and clip states cost a read, so they are asked for only when a term needs them. */
export interface Candidate {
  readonly rollout: Rollout;
  readonly text: () => RolloutText;
  readonly isClipped: () => boolean;
}

export type Filter = (candidate: Candidate) => boolean;

const MAX_QUERY_LENGTH = 2000;
/** A regex such as `/(.*)*z/` can run almost for ever. */
const PATTERN_SECONDS = 2;

const FLAGS = new Map<string, Filter>([
  ['overlong', ({ rollout }) => rollout.overlong === true],
  ['truncated', ({ rollout }) => rollout.truncated === true],
  ['right', ({ rollout }) => rollout.correct === true],
  ['wrong', ({ rollout }) => rollout.correct === false],
  ['used', ({ rollout }) => rollout.unused === null],
  ['clipped', ({ isClipped }) => isClipped()],
]);

const FIELDS = [
  'reward',
  'score',
  'overlong_reward',
  'advantage',
  'length',
  'characters',
  'kl_reward',
  'sampling_weight',
  'replayed_from',
] as const;

const COMPARISONS: Readonly<Record<string, (a: number, b: number) => boolean>> = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '=': (a, b) => a === b,
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
};

const TERM = new RegExp(
  [
    '(?<minus>-(?=[a-z"/]))?(?:',
    '"(?<phrase>[^"]*)(?<closed>"?)',
    String.raw`|/(?<pattern>(?:[^/\\]|\\.)+)/(?<flags>[ims]*)(?=\s|$)`,
    String.raw`|(?<field>[a-z_]+)\s*(?<operator>[<>=!]=|[<>=])\s*(?<number>\S*)`,
    String.raw`|(?<word>\S+))`,
  ].join(''),
  'gi',
);

function inText(test: (text: string) => boolean): Filter {
  return (candidate) => {
    const { prompt = '', response = '' } = candidate.text();
    return test(response) || test(prompt);
  };
}

function containing(phrase: string): Filter {
  const wanted = phrase.toLowerCase();
  return inText((text) => text.toLowerCase().includes(wanted));
}

/** The same for one prompt in every step and run. */
export const promptKey = (prompt = ''): string => hashText(prompt).toString(16).padStart(8, '0');

const LABELS = new Map<string, (text: RolloutText) => string | undefined>([
  ['prompt', ({ prompt }) => promptKey(prompt)],
  ['data_source', ({ data_source }) => data_source],
]);

function comparison(name: string, operator: string, text: string): Filter {
  const label = LABELS.get(name.toLowerCase());
  if (label && ['=', '==', '!='].includes(operator))
    return (candidate) => (label(candidate.text()) === text) === (operator !== '!=');
  const field = FIELDS.find((known) => known === name.toLowerCase());
  if (!field) {
    throw new QueryError(
      `Cannot compare "${name}". Compare ${FIELDS.join(', ')}, or put text in double quotes.`,
    );
  }
  const bound = text === '' ? NaN : Number(text.replace('−', '-'));
  if (Number.isNaN(bound)) throw new QueryError(`"${name}${operator}" needs a number after it.`);
  return ({ rollout }) => {
    if (field === 'length' && rollout.characters !== undefined) {
      throw new QueryError(
        `This log has no token counts. Use characters${operator}${text} instead.`,
      );
    }
    return rollout[field] !== undefined && COMPARISONS[operator](rollout[field], bound);
  };
}

function matching(pattern: string, flags: string | undefined): Filter {
  try {
    const expression = new RegExp(pattern, flags);
    const tooLong = (): Error =>
      new QueryError(
        `/${pattern}/ took over ${PATTERN_SECONDS} s on one text. Simplify the regex.`,
      );
    return inText((text) => withinTime(() => expression.test(text), PATTERN_SECONDS, tooLong));
  } catch (error) {
    throw new QueryError(`${(error as SyntaxError).message}.`);
  }
}

function termFilter(term: Partial<Record<string, string>>): Filter {
  if (term.phrase !== undefined) {
    if (!term.closed) throw new QueryError('A double quote is never closed.');
    return containing(term.phrase);
  }
  if (term.pattern) return matching(term.pattern, term.flags);
  if (term.field && term.operator) return comparison(term.field, term.operator, term.number ?? '');
  const word = term.word ?? '';
  return FLAGS.get(word.toLowerCase()) ?? containing(word);
}

export function parseQuery(query: string): Filter {
  if (query.length > MAX_QUERY_LENGTH) {
    throw new QueryError(`The query is over the limit of ${MAX_QUERY_LENGTH} characters.`);
  }
  const filters = Array.from(query.matchAll(TERM), ({ groups = {} }): Filter => {
    const filter = termFilter(groups);
    return groups.minus ? (candidate) => !filter(candidate) : filter;
  });
  return (candidate) => filters.every((filter) => filter(candidate));
}

/** The longest text that every match must hold, if there is one. */
export function requiredPhrase(query: string): string | undefined {
  const required = ({ minus, phrase, word = '' }: Partial<Record<string, string>>): string =>
    minus || FLAGS.has(word.toLowerCase()) ? '' : (phrase ?? word);
  const phrases = Array.from(query.matchAll(TERM), ({ groups = {} }) => required(groups));
  return phrases.sort((a, b) => b.length - a.length).find(Boolean);
}
