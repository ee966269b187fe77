// Prompts and responses that are conversations.

import { isObject, stringifyJson } from '../platform/json';
import type { Message } from './step';

export interface Chat {
  readonly text: string;
  readonly turns?: readonly Message[] | undefined;
}

/** ChatML, whole or with its special tokens removed, which leaves each role on a line of its own. */
const ROLE_LINE = /(?:^|\n|<\|im_start\|>)(system|user|assistant|tool)\n/;

function contentOf({ content, tool_calls: calls }: Record<string, unknown>): string {
  const part = (item: unknown): string =>
    typeof item === 'string'
      ? item
      : isObject(item) && typeof item.text === 'string'
        ? item.text
        : stringifyJson(item);
  return [content, calls]
    .flatMap((items) => (Array.isArray(items) ? (items as unknown[]) : (items ?? [])))
    .map(part)
    .join('\n');
}

export function messagesIn(value: unknown): Message[] | undefined {
  let list = value;
  if (typeof value === 'string' && /^\[\s*\{\s*"(role|content)"/.test(value)) {
    try {
      list = JSON.parse(value);
    } catch {
      return undefined;
    }
  }
  if (!Array.isArray(list) || list.length === 0) return undefined;
  const items = list.map((item: unknown) =>
    typeof item === 'string' ? messagesIn(`[${item}]`)?.at(0) : item,
  );
  const messages = items.flatMap((item) =>
    isObject(item) && typeof item.role === 'string'
      ? { role: item.role, content: contentOf(item) }
      : [],
  );
  return messages.length === list.length ? messages : undefined;
}

function splitByRole(text: string): Message[] {
  const parts = text
    .replace(/<\|im_end\|>/g, '')
    .split(ROLE_LINE)
    .slice(1);
  return Array.from({ length: parts.length / 2 }, (_, i) => ({
    role: parts[2 * i],
    content: parts[2 * i + 1].replace(/\n$/, ''),
  }));
}

/** Without looking for a chat template's turns in plain text. */
export function chatOf(value: unknown): Chat | undefined {
  if (value === undefined) return undefined;
  const turns = messagesIn(value);
  if (!turns) return { text: typeof value === 'string' ? value : stringifyJson(value) };
  const lone = turns.length === 1;
  return {
    text: turns.map(({ role, content }) => (lone ? content : `${role}\n${content}`)).join('\n'),
    turns: lone ? undefined : turns,
  };
}

export function promptOf(value: unknown): Chat | undefined {
  const chat = chatOf(value);
  if (!chat || chat.turns || ROLE_LINE.exec(chat.text)?.index !== 0) return chat;
  // The last turn only invites the response.
  return {
    ...chat,
    turns: splitByRole(chat.text).filter(
      ({ content }, i, all) => content !== '' || i < all.length - 1,
    ),
  };
}

/** A role's name on a line of its own starts a turn only where the prompt has shown that template. */
export function responseOf(value: unknown, prompt: unknown): Chat | undefined {
  const chat = chatOf(value);
  const templated = typeof prompt === 'string' && ROLE_LINE.exec(prompt)?.index === 0;
  if (!chat || chat.turns || !templated || !ROLE_LINE.test(chat.text)) return chat;
  return { ...chat, turns: splitByRole(`assistant\n${chat.text}`) };
}
