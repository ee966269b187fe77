// JavaScript has no keyword arguments, so a function's parameters are read from its source and filled by name.
import type { JsonObject } from '../platform/json';
import { Refusal, type UserFunction } from './user-code';

export const VERL_ORDER = ['data_source', 'solution_str', 'ground_truth', 'extra_info'];
/** A parameter with one of these names gets all inputs as one object, as does a destructured parameter. */
const WHOLE = /^(\{|(kwargs|args|options|params|input|sample|batch|columns|given)$)/;

interface Parameter {
  readonly written: string;
  /** In snake case. */
  readonly name: string;
  readonly hasDefault: boolean;
}

/** Each parameter as it is written, with any default. */
function parameterTexts(call: UserFunction): string[] {
  const source = call.toString().replace(/\/\*.*?\*\/|\/\/[^\n]*|'[^'\n]*'|"[^"\n]*"/gs, '');
  const lone = /^(?:async\s+)?([\w$]+)\s*=>/.exec(source);
  if (lone) return [lone[1]];
  const texts = [''];
  for (let at = source.indexOf('(') + 1, depth = 0; at < source.length; at++) {
    depth += Number('([{'.includes(source[at])) - Number(')]}'.includes(source[at]));
    if (depth < 0) break;
    if (depth === 0 && source[at] === ',') texts.push('');
    else texts[texts.length - 1] += source[at];
  }
  return texts.map((text) => text.trim()).filter(Boolean);
}

export function parametersOf(call: UserFunction): Parameter[] {
  return parameterTexts(call).map((text) => {
    const written = text.startsWith('{') ? text : text.split('=')[0].trim();
    const name = written
      .replace(/^_+/, '')
      .replace(/(?<=[a-z])[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    return { written, name, hasDefault: written !== text };
  });
}

export const takesBatch = (parameters: readonly Parameter[]): boolean =>
  parameters.some(({ name }) => /\b(completion(s|_ids)|prompts)\b/.test(name));

/** Whether the parameters must be verl's under other names: three required parameters, with no known name out of position. */
function inVerlOrder(parameters: readonly Parameter[]): boolean {
  const misplaced = parameters.some(
    ({ name }, i) => VERL_ORDER.includes(name) && VERL_ORDER[i] !== name,
  );
  return (
    !misplaced &&
    !takesBatch(parameters) &&
    parameters.length >= 3 &&
    parameters.slice(0, 3).every(({ hasDefault }) => !hasDefault)
  );
}

/** A required parameter that matches no input is an error, because a guess would silently score the wrong text. */
export function argumentsFor(parameters: readonly Parameter[], named: JsonObject): unknown[] {
  if (parameters.at(0)?.name.startsWith('...')) return VERL_ORDER.map((name) => named[name]);
  return parameters.map(({ written, name, hasDefault }, i) => {
    const key = [written, name].find((spelling) => Object.hasOwn(named, spelling));
    if (key !== undefined) return named[key];
    if (WHOLE.test(name)) return named;
    if (
      inVerlOrder(parameters) &&
      i < VERL_ORDER.length &&
      (!hasDefault || /extra|info/.test(name))
    )
      return named[VERL_ORDER[i]];
    if (hasDefault || /^(_|\.\.\.)/.test(written)) return undefined;
    throw new Refusal(
      `nothing fills its parameter "${written}". There are ${Object.keys(named).join(', ')}, and reward_kwargs adds more`,
    );
  });
}

/** The inputs that the function asks for by name, as a parameter or by destructuring. */
export function inputsNamed(parameters: readonly Parameter[], kwargs: JsonObject): string[] {
  if (inVerlOrder(parameters))
    return VERL_ORDER.slice(0, parameters.filter(({ hasDefault }) => !hasDefault).length);
  return parameters
    .flatMap(({ written, name, hasDefault }) => {
      if (written.startsWith('{'))
        return Array.from(written.matchAll(/[{,]\s*(\w+)\s*(?=[,:}])/g), ([, key]) => key);
      return hasDefault || written in kwargs || WHOLE.test(name) || /^(_|\.\.\.)/.test(written)
        ? []
        : name;
    })
    .filter((name) => !(name in kwargs));
}
