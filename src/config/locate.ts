// Where a file sets a key: a run config, or another trainer's shell script, Python or YAML.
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
  const spelled = (name: string): string => name.replaceAll('.', '\\.').replaceAll('_', '[_-]');
  const whole = lastMatch(
    text,
    new RegExp(
      String.raw`(?<![\w.])(?:--${spelled(key)}(?![\w-])|${spelled(key)}(?=["']?\s*[=:]))`,
      'g',
    ),
  );
  // In YAML, the rest of the path is in the lines above. A name that stands twice could be either.
  const nested = new RegExp(
    String.raw`(?<=^\s+)${spelled(key.split('.').at(-1) ?? '')}(?=\s*:)`,
    'gm',
  );
  return whole ?? (text.match(nested)?.length === 1 ? lastMatch(text, nested) : undefined);
}

/** `exact` is false where a config has only a section above the key. */
export function locateKey(
  path: string,
  text: string,
  key: string,
): { span: Span | undefined; exact: boolean } {
  const config = path.endsWith(CONFIG_SUFFIX) ? new ConfigDocument(text) : undefined;
  if (!config || namesCommand(config.settings))
    return { span: inScript(text, key), exact: inScript(text, key) !== undefined };
  const parts = key.split('.');
  const spans = parts.map((_, dropped) => config.spanOf(parts.slice(0, parts.length - dropped)));
  return { span: spans.find(Boolean), exact: spans[0] !== undefined };
}
