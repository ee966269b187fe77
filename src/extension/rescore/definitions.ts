// The reward functions in a source file, told by their parameters.

export interface Definition {
  readonly name: string;
  /** Of its name, and of the end of its parameters. */
  readonly offset: number;
  readonly end: number;
}

const PYTHON =
  /^(?:async\s+)?def\s+(?<name>\w+)\s*\((?<parameters>[^]{0,2000}?)\)\s*(?:->[^:\n]*)?:/gm;
const SCRIPT =
  /^export\s+(?:default\s+)?(?:(?:async\s+)?function\s+|const\s+)(?<name>[\w$]+)\s*(?:=\s*(?:async\s*)?)?\((?<parameters>(?:(?!^export )[^]){0,2000}?)\)\s*(?::[^=]{0,200}?)?(?:=>|\{$)/gm;

export function rewardDefinitions(text: string, isPython: boolean): Definition[] {
  return [...text.matchAll(isPython ? PYTHON : SCRIPT)].flatMap(
    ({ index, 0: whole, groups: { name = '', parameters = '' } = {} }) => {
      const isReward =
        /^compute_?score$/i.test(name) ||
        (!name.startsWith('_') && /\b(solution_?strs?|completions)\b/i.test(parameters));
      return isReward ? { name, offset: index, end: index + whole.length } : [];
    },
  );
}
