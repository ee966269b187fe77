import {
  findNodeAtLocation,
  getNodeValue,
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import { NOT_UTF8 } from '../platform/errors';
import type { Settings } from '../platform/settings';
import { namesCommand, type CommandConfig } from './command';
import { resolveCommand, resolveConfig, resolveSweep, type SettingProblem } from './resolve';
import type { RunConfig } from './schema';
import type { Sweep } from './sweep';

export const CONFIG_SUFFIX = '.rollscope.jsonc';
export const MAX_CONFIG_BYTES = 2 ** 20;

export interface Span {
  readonly offset: number;
  readonly length: number;
}

export interface LocatedProblem extends Span, Omit<SettingProblem, 'keys'> {}

const SYNTAX_MESSAGES: Readonly<Record<string, string>> = {
  InvalidSymbol:
    'This is not JSON. Text and keys need double quotes; write true, false and null in lower case.',
  InvalidNumberFormat: 'This number is not written as JSON needs it.',
  PropertyNameExpected: 'A key in double quotes is expected here.',
  ValueExpected: 'A value is expected here.',
  ColonExpected: 'A colon is expected here.',
  CommaExpected: 'A comma is missing before this.',
  CloseBraceExpected: 'A closing brace is missing.',
  CloseBracketExpected: 'A closing bracket is missing.',
  EndOfFileExpected: 'Nothing may follow the closing brace.',
  UnexpectedEndOfString: 'This text has no closing quote.',
  UnexpectedEndOfComment: 'This comment is never closed.',
};

function repeatedKeys(node: Node): LocatedProblem[] {
  if (node.type === 'array') return (node.children ?? []).flatMap(repeatedKeys);
  const seen = new Set<unknown>();
  return (node.type === 'object' ? (node.children ?? []) : []).flatMap(({ children = [] }) => {
    const [{ offset, length, value: name }, value] = children as [Span & { value: string }, Node];
    const message = `"${name}" is set twice. Keep one.`;
    const repeated = seen.has(name) ? [{ offset, length, message, inSchema: true }] : [];
    seen.add(name);
    return [...repeated, ...repeatedKeys(value)];
  });
}

/** Bytes that are not UTF-8 are read as U+FFFD. In a comment they do no harm. */
function undecodedValues({ type, value, offset, length, children = [] }: Node): LocatedProblem[] {
  return type === 'string' && String(value).includes('\ufffd')
    ? [{ offset, length, message: `This text ${NOT_UTF8}.`, inSchema: false }]
    : children.flatMap(undecodedValues);
}

/** The text of a config file: its settings, and where each stands. */
export class ConfigDocument {
  /** Empty if the text does not parse. */
  readonly settings: Settings = {};
  /** What it says under `sweep`, unchecked. That is no setting of a run. */
  readonly sweep: unknown;
  readonly syntaxProblems: readonly LocatedProblem[];
  private readonly root: Node | undefined;

  constructor(private readonly text: string) {
    const errors: ParseError[] = [];
    const problem = (message: string, span: Span = { offset: 0, length: 0 }): LocatedProblem[] => [
      { offset: span.offset, length: span.length, message, inSchema: span.length > 0 },
    ];
    try {
      this.root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    } catch {
      this.syntaxProblems = problem('The file is nested too deeply to be a config.');
      return;
    }
    if (errors.length > 0) {
      // What follows the first error is mostly its echo.
      const code = printParseErrorCode(errors[0].error);
      this.syntaxProblems = problem(
        text.includes('\0')
          ? `This text ${NOT_UTF8}.`
          : (SYNTAX_MESSAGES[code] ?? `This is not JSON (${code}).`),
        errors[0],
      );
    } else if (this.root?.type !== 'object') {
      this.syntaxProblems = problem(
        'A config is an object, such as { "preset": "dapo" }.',
        this.root,
      );
    } else {
      this.syntaxProblems = [...repeatedKeys(this.root), ...undecodedValues(this.root)];
      const written = Object.entries(getNodeValue(this.root) as Settings);
      const { sweep, ...settings } = Object.fromEntries(
        written.filter(([key]) => key !== '$schema'),
      );
      this.settings = settings;
      this.sweep = sweep;
    }
  }

  /** Where a key and its value stand. For a section, only its key. */
  spanOf(key: readonly string[]): Span | undefined {
    const value = key.reduce(
      (node, part) =>
        node && findNodeAtLocation(node, [node.type === 'array' ? Number(part) : part]),
      this.root,
    );
    const node =
      value?.parent?.type === 'array'
        ? value
        : value?.type === 'object'
          ? value.parent?.children?.[0]
          : value?.parent;
    return node && { offset: node.offset, length: node.length };
  }

  /** Undefined if the file sets none of the problem's keys. */
  locate({ keys, message, inSchema }: SettingProblem): LocatedProblem | undefined {
    const span = keys.map((key) => this.spanOf(key)).find(Boolean);
    return span && { ...span, message, inSchema };
  }

  /** Counted from 1. */
  lineAt(offset: number): number {
    return this.text.slice(0, offset).split(/\r\n|\r|\n/).length;
  }

  /** The config and the sweep, or the command, that the file alone describes, or its problems from the top down. */
  check(): {
    config?: RunConfig | undefined;
    sweep?: Sweep | undefined;
    command?: CommandConfig | undefined;
    problems: readonly LocatedProblem[];
  } {
    if (this.syntaxProblems.length > 0) return { problems: this.syntaxProblems };
    if (namesCommand(this.settings)) {
      const sweep = this.sweep === undefined ? {} : { sweep: this.sweep };
      const { command, problems } = resolveCommand({ ...this.settings, ...sweep });
      return { command, problems: this.located(problems) };
    }
    const { config, problems: own = [] } = resolveConfig(this.settings);
    const { sweep, problems: inSweep = [] } =
      this.sweep === undefined ? {} : resolveSweep(this.sweep);
    const inVariants = ((config && sweep?.variants) ?? []).flatMap((variant, i) => {
      const place = ['sweep', 'variants', String(i)];
      const { problems = [] } = resolveConfig(this.settings, variant);
      return problems.map((problem) => ({
        ...problem,
        keys: [...problem.keys.map((key) => [...place, ...key]), [...place, 'name']],
      }));
    });
    const problems = this.located([...own, ...inSweep, ...inVariants]);
    return problems.length > 0 ? { problems } : { config, sweep, problems };
  }

  private located(problems: readonly SettingProblem[]): LocatedProblem[] {
    return problems
      .map((problem) => this.locate(problem) ?? { ...problem, offset: 0, length: 0 })
      .sort((a, b) => a.offset - b.offset);
  }
}
