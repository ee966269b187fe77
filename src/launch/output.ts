// What a config's command printed. It goes straight to a file, so that no process of ours stands between
// the job and its output. Its secrets can therefore be hidden only once it has ended.
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { writeAtomicallyWith } from '../platform/atomic';
import { hideSecretsInText, hideValues } from '../platform/secrets';
import { CONSOLE_FILE } from '../store/layout';

/** A longer line is cut. */
const MAX_HELD_CHARACTERS = 2 ** 20;

export async function hideSecretsInOutput(run: string, secrets: readonly string[]): Promise<void> {
  const path = join(run, CONSOLE_FILE);
  if (!existsSync(path)) return;
  const hide = (text: string): string => hideSecretsInText(hideValues(text, secrets));
  async function* byWholeLines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
    let held = '';
    for await (const chunk of chunks) {
      held += chunk;
      const end = held.length > MAX_HELD_CHARACTERS ? held.length : held.lastIndexOf('\n') + 1;
      yield hide(held.slice(0, end));
      held = held.slice(end);
    }
    yield hide(held);
  }
  // Latin-1 keeps every other byte as it is.
  await writeAtomicallyWith(path, (temporary) =>
    pipeline(
      createReadStream(path, 'latin1'),
      byWholeLines,
      createWriteStream(temporary, 'latin1'),
    ),
  );
}

/** The last exception in a program's output, or else its last line. */
export function lastErrorIn(output: string): string | undefined {
  const lines = output
    .split(/[\r\n]+/)
    // torchrun marks each process's lines.
    .map((line) => line.replace(/^\[rank\d+\]: /, ''))
    .filter((line) => line.trim() !== '');
  return lines.findLast((line) => /^(\w+\.)*(?!ChildFailed)\w*Error\b/.test(line)) ?? lines.at(-1);
}
