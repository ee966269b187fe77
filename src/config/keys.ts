import { distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { commandSchema } from './command';
import { runConfigSchema } from './schema';
import { sweepSchema } from './sweep';

export interface ConfigKey {
  /** Dotted, such as `actor.optim.lr`. */
  readonly path: string;
  readonly description: string;
  readonly kind: 'section' | 'text' | 'optional-text' | 'value';
}

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** It leaves unknown keys to Rollscope's own check, which names the nearest key, so that one mistake is not reported twice. */
const jsonSchemaOf = (schema: z.ZodType): JsonSchema =>
  z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override: ({ jsonSchema }) => delete jsonSchema.additionalProperties,
  });

/** The JSON Schema for the editor. */
export function editorSchema(): JsonSchema {
  const variants = sweepSchema.shape.variants;
  const sweep = sweepSchema.extend({
    variants: z
      .array(runConfigSchema)
      .optional()
      .describe(variants.description ?? ''),
  });
  const schema = jsonSchemaOf(
    runConfigSchema.extend({
      ...commandSchema.partial().shape,
      sweep: sweep.optional().describe(sweepSchema.description ?? ''),
    }),
  );
  return {
    ...schema,
    title: 'Rollscope run config',
    allowComments: true,
    allowTrailingCommas: true,
  };
}

function kindOf({ properties, type, anyOf }: JsonSchema): ConfigKey['kind'] {
  if (properties) return 'section';
  if (type === 'string') return 'text';
  const takesText =
    [type].flat().includes('string') || anyOf?.some((option) => kindOf(option).endsWith('text'));
  return takesText ? 'optional-text' : 'value';
}

function keysOf(schema: JsonSchema, prefix: string): ConfigKey[] {
  return Object.entries(schema.properties ?? {}).flatMap(([name, child]) => {
    if (typeof child === 'boolean') return [];
    const path = prefix + name;
    const kind = kindOf(child);
    return [{ path, description: child.description ?? '', kind }, ...keysOf(child, `${path}.`)];
  });
}

let keys: readonly ConfigKey[] | undefined;

/** In the schema's order. */
export function configKeys(): readonly ConfigKey[] {
  return (keys ??= keysOf(jsonSchemaOf(runConfigSchema), ''));
}

const lastPart = (path: string): string => path.slice(path.lastIndexOf('.') + 1);

/** What papers and TRL call some settings. */
const OTHER_SPELLINGS = new Map([
  ['gae_lambda', 'lam'],
  ['lambda', 'lam'],
  ['learning_rate', 'lr'],
  ['num_generations', 'n'],
  ['initial_clip_range', 'clip_ratio'],
]);

/** The key that someone who wrote `path` most likely meant: misspelled, or in the wrong section. */
function nearestKey(path: string): string | undefined {
  const written = lastPart(path).slice(0, 100).toLowerCase();
  const typed = OTHER_SPELLINGS.get(written) ?? written;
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
  if (path.startsWith('sweep.')) return `Unknown key "${path}". A sweep has seeds and variants.`;
  if (path.startsWith('reward_model.parts.'))
    return `Unknown key "${path}". A part has path, name, reward_kwargs and weight.`;
  if (Object.hasOwn(commandSchema.shape, path))
    return `"${path}" belongs in a config file that names a command, which is run as it is: alone, and in no sweep.`;
  if (distance(path.slice(0, 100), 'command') <= 2)
    return `Unknown key "${path}". Did you mean "command"?`;
  const nearest = nearestKey(path);
  if (nearest === path) return `Write "${path}" as nested objects: a key cannot contain dots.`;
  return `Unknown key "${path}".${nearest ? ` Did you mean "${nearest}"?` : ''}`;
}
