// Saying where the user's code went wrong.
import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { InputError } from '../platform/errors';
import { contains } from '../platform/files';
import type { Failure } from './messages';

export const timeoutMessage = (seconds: number): string =>
  `it gave no answer in ${seconds} s. If it needs longer, raise the timeout`;

const LIBRARY =
  /[\\/](node_modules|site-packages|dist-packages|lib[\\/]python[\d.]*)[\\/]|[\\/](cli\.js|reward-host\.js|reward_host\.py)$/;

/** The start of a text, in quotes. */
export function quoted(text: string, length = 120): string {
  return JSON.stringify(text.length > length ? `${text.slice(0, length)}…` : text);
}

export interface UserCode {
  readonly path: string;
  /** The line of the function's definition. */
  readonly line?: number | null;
}

/** `FILE:LINE: what: cause`, at the innermost line that is in the file or beside it. */
export function blame(
  { path, line }: UserCode,
  what: string,
  { message, frames }: Failure,
): InputError {
  // Node names files by their real paths.
  const folders = [dirname(path), realFolder(path)];
  const [file, at] = frames.find(
    ([name]) =>
      name === path || (folders.some((folder) => contains(folder, name)) && !LIBRARY.test(name)),
  ) ?? [path, line];
  return new InputError(`${file}${at ? `:${at}` : ''}: ${what}: ${message.slice(0, 1000)}`);
}

function realFolder(path: string): string {
  try {
    return dirname(realpathSync(path));
  } catch {
    return dirname(path);
  }
}
