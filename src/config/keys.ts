import { distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { runConfigSchema } from './schema';

export interface ConfigKey {
  /** Dotted, such as `actor.optim.lr`. */
  readonly path: string;
  readonly description: string;
  readonly kind: 'section' | 'text' | 'value';
}

type JsonSchema = z.core.JSONSchema.JSONSchema;

/**
 * The JSON Schema for the editor. It leaves unknown keys to Rollscope's own check, which names the
 * nearest key, so that one mistake is not reported twice.
 */
export function editorSchema(): JsonSchema {
  const schema = z.toJSONSchema(runConfigSchema, {
    io: 'input',
    target: 'draft-7',
    override: ({ jsonSchema }) => delete jsonSchema.additionalProperties,
  });
  return {
    ...schema,
    title: 'Rollscope run config',
    allowComments: true,
    allowTrailingCommas: true,
  };
}

function keysOf(schema: JsonSchema, prefix: string): ConfigKey[] {
  return Object.entries(schema.properties ?? {}).flatMap(([name, child]) => {
    if (typeof child === 'boolean') return [];
    const path = prefix + name;
    const kind = child.properties ? 'section' : child.type === 'string' ? 'text' : 'value';
    return [{ path, description: child.description ?? '', kind }, ...keysOf(child, `${path}.`)];
  });
}

let keys: readonly ConfigKey[] | undefined;

/** In the schema's order. */
export function configKeys(): readonly ConfigKey[] {
  return (keys ??= keysOf(editorSchema(), ''));
}

const lastPart = (path: string): string => path.slice(path.lastIndexOf('.') + 1);

/** The key that someone who wrote `path` most likely meant: misspelled, or in the wrong section. */
export function nearestKey(path: string): string | undefined {
  const typed = lastPart(path).slice(0, 100).toLowerCase();
  const ranked = configKeys()
    .map((key) => {
      const name = lastPart(key.path);
      const partOf = typed.length >= 4 && name.includes(typed);
      const edits = Math.min(distance(typed, name), partOf ? 2 : Infinity);
      return { path: key.path, edits, overall: distance(path.slice(0, 200), key.path) };
    })
    .sort((a, b) => a.edits - b.edits || a.overall - b.overall);
  return ranked[0].edits <= Math.max(2, typed.length / 2) ? ranked[0].path : undefined;
}

export function unknownKeyMessage(path: string): string {
  const nearest = nearestKey(path);
  if (nearest === path) return `Write "${path}" as nested objects: a key cannot hold dots.`;
  return `Unknown key "${path}".${nearest ? ` Did you mean "${nearest}"?` : ''}`;
}
