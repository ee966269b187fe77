// Where a file sets a key: a run config, or another trainer's shell script, Python or YAML.
import { basename, dirname } from 'node:path';
import { isMap, isScalar, parseDocument } from 'yaml';
import { namesCommand } from './command';
import { CONFIG_SUFFIX, ConfigDocument, type Span } from './document';

/** The last that is not in a comment, since a later value wins. */
function lastMatch(text: string, pattern: RegExp): Span | undefined {
  const inComment = (offset: number): boolean =>
    /(^|\s)#/.test(text.slice(text.lastIndexOf('\n', offset) + 1, offset));
  const match = [...text.matchAll(pattern)].findLast(({ index }) => !inComment(index));
  return match && { offset: match.index, length: match[0].length };
}

function inScript(text: string, key: string): Span | undefined {
  const spelled = key.replaceAll('.', '\\.').replaceAll('_', '[_-]');
  return lastMatch(
    text,
    new RegExp(String.raw`(?<![\w.])(?:--${spelled}(?![\w-])|${spelled}(?=["']?\s*[=:]))`, 'g'),
  );
}

/** Each key of a YAML file, with the dotted path that leads to it. */
function yamlKeys(node: unknown, prefix = ''): { path: string; span: Span }[] {
  if (!isMap(node)) return [];
  return node.items.flatMap(({ key, value }) => {
    if (!isScalar(key) || !key.range) return [];
    const path = prefix + String(key.value);
    const span = { offset: key.range[0], length: key.range[1] - key.range[0] };
    return [{ path, span }, ...yamlKeys(value, `${path}.`)];
  });
}

/**
 * By the whole path. A recipe may put a section of its own above it, as `training_args.beta`. A file of
 * one of Hydra's groups starts below the section that its folder is named for.
 */
function inYaml(file: string, text: string, key: string): Span | undefined {
  const keys = yamlKeys(parseDocument(text, { uniqueKeys: false }).contents);
  const group = basename(dirname(file));
  const nested = keys.filter(({ path }) => path.endsWith(`.${key}`));
  return (
    keys.findLast(({ path }) => path === key || `.${key}`.endsWith(`.${group}.${path}`)) ??
    (nested.length === 1 ? nested[0] : undefined)
  )?.span;
}

/** `exact` is false where a config has only a section above the key. */
export function locateKey(
  path: string,
  text: string,
  key: string,
): { span: Span | undefined; exact: boolean } {
  const config = path.endsWith(CONFIG_SUFFIX) ? new ConfigDocument(text) : undefined;
  if (!config || namesCommand(config.settings)) {
    // A job's YAML file may hold a command line as text.
    const span = /\.ya?ml$/i.test(path)
      ? (inYaml(path, text, key) ??
        inScript(
          text.replace(/^[\s-]*[\w.]+:/gm, (name) => name.replace(/\S/g, ' ')),
          key,
        ))
      : inScript(text, key);
    return { span, exact: span !== undefined };
  }
  const parts = key.split('.');
  const spans = parts.map((_, dropped) => config.spanOf(parts.slice(0, parts.length - dropped)));
  return { span: spans.find(Boolean), exact: spans[0] !== undefined };
}
