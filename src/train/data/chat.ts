// A row's messages, and what the model's chat template makes of them.
import type { DataRow } from '../../logs/datasets';
import { describeError, fileError } from '../../platform/errors';
import { isObject, parseJson, type JsonObject } from '../../platform/json';
import type { Message } from '../../run/step';
import type { Setting } from '../method';
import type { Model } from '../model/model';

export interface Chat {
  readonly place: string;
  /** With all their fields, such as `tool_calls`. */
  readonly messages: readonly Message[];
  /** The template's other variables. */
  readonly variables: JsonObject;
}

export function messageOf(item: unknown): Message | undefined {
  if (!isObject(item) || typeof item.role !== 'string') return undefined;
  const parts = Array.isArray(item.content)
    ? item.content.map((part: unknown) => (isObject(part) ? part.text : part))
    : [item.content ?? (item.tool_calls ? '' : undefined)];
  // Parquet gives every message every field, as null.
  const fields = Object.fromEntries(Object.entries(item).filter(([, value]) => value !== null));
  return parts.every((part) => typeof part === 'string')
    ? { ...fields, role: item.role, content: parts.join('') }
    : undefined;
}

/** A nested column is often saved as JSON text, so that Parquet does not give it one shape for all rows. */
function nested({ place, fields }: DataRow, name: string): unknown {
  const value = fields[name] ?? null;
  if (typeof value !== 'string') return value;
  try {
    return value.trim() === '' ? null : parseJson(value);
  } catch (error) {
    throw fileError(place, `"${name}" is not JSON (${describeError(error)})`);
  }
}

/** With the row's `tools` and `chat_template_kwargs`, as in TRL. */
export function chatOf(row: DataRow, messages: readonly Message[]): Chat {
  const tools = nested(row, 'tools');
  const more = nested(row, 'chat_template_kwargs') ?? {};
  if (tools !== null && !Array.isArray(tools))
    throw fileError(row.place, '"tools" must be a list of JSON schemas');
  if (!isObject(more)) throw fileError(row.place, '"chat_template_kwargs" must be an object');
  return { place: row.place, messages, variables: { tools, ...more } };
}

/** With no `reply`, it opens the assistant's turn. */
export function templated({ tokenizer }: Model, chat: Chat, reply?: readonly Message[]): string {
  try {
    return tokenizer.chat({
      ...chat.variables,
      messages: [...chat.messages, ...(reply ?? [])],
      add_generation_prompt: !reply,
    });
  } catch (error) {
    throw fileError(
      chat.place,
      `the model's chat template failed on these messages: ${describeError(error)}`,
    );
  }
}

export function warnOfNoTemplate(
  { config, reference, warn }: Setting,
  rows: readonly DataRow[],
): void {
  if (config.model === null || reference.tokenizer.hasChatTemplate) return;
  const chat = rows.find(({ fields }) =>
    Object.values(fields).some((value) => Array.isArray(value) && messageOf(value[0])),
  );
  if (chat)
    warn(
      `${chat.place} holds messages, and the model has no chat template, so it reads only their contents. If it should have one, \`rollscope download\` fetches what its cache lacks.`,
    );
}
