import { bracedContent, deleteEach, replaceEach, tail, type Replacements } from './extract';

export type MathDapoScore = { score: number; acc: boolean; pred: string | null };

const REWRITES: Replacements = [
  ['an ', ''],
  ['a ', ''],
  ['.$', '$'],
  ['\\$', ''],
  ['\\ ', ''],
  [' ', ''],
  ['mbox', 'text'],
  [',\\text{and}', ','],
  ['\\text{and}', ','],
  ['\\text{m}', '\\text{}'],
];

// The order matters: one deletion can uncover the next.
// prettier-ignore
const UNITS_AND_DECORATION = [
  'square', 'ways', 'integers', 'dollars', 'mph', 'inches', 'hours', 'km', 'units', '\\ldots',
  'sue', 'points', 'feet', 'minutes', 'digits', 'cents', 'degrees', 'cm', 'gm', 'pounds', 'meters',
  'meals', 'edges', 'students', 'childrentickets', 'multiples', '\\text{s}', '\\text{.}',
  '\\text{\ns}', '\\text{}^2', '\\text{}^3', '\\text{\n}', '\\text{}', '\\mathrm{th}', '^\\circ',
  '^{\\circ}', '\\;', ',\\!', '{,}', '"', '\\dots',
];

function normalise(answer: string): string {
  let text = answer.slice(answer.lastIndexOf('=') + 1);
  text = deleteEach(replaceEach(text, REWRITES), UNITS_AND_DECORATION);
  const betweenDollars = text.split('$');
  if (betweenDollars.length > 2) text = betweenDollars[1];
  text = text
    .replace(/\\text\{([^\n]*?)\}/g, '$1')
    .replace(/\\textbf\{([^\n]*?)\}/g, '$1')
    .replace(/\\overline\{([^\n]*?)\}/g, '$1')
    .replace(/\\boxed\{([^\n]*)\}/g, '$1')
    .replace(/frac([^{])([^\n])/gu, 'frac{$1}{$2}')
    .replace(/sqrt([^{])/gu, 'sqrt{$1}')
    .replaceAll('$', '');
  const withoutCommas = text.replaceAll(',', '');
  return (/^\p{Nd}+$/u.test(withoutCommas) ? withoutCommas : text).trim();
}

function verdict(pred: string | null, truth: string): MathDapoScore {
  const acc = pred === truth;
  return { score: acc ? 1 : -1, acc, pred };
}

/** DAPO's scorer: ±1 on the last `Answer:` line within the last 300 characters, normalised. */
export function scoreMathDapo(response: string, truth: string): MathDapoScore {
  const answers = [...tail(response, 300).matchAll(/answer\s*:\s*([^\n]+)/gi)];
  return verdict(normalise(answers.at(-1)?.[1] ?? '[INVALID]'), normalise(truth));
}

/** ±1 on the last `\boxed{…}` within the last 100 characters, with no normalisation. */
export function scoreMathDapoStrictBox(response: string, truth: string): MathDapoScore {
  const text = tail(response, 100);
  const box = text.lastIndexOf('\\boxed{');
  return verdict(box < 0 ? null : bracedContent(text, box + '\\boxed'.length), truth);
}
