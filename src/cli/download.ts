import { tellParent } from '../launch/messages';
import { InputError } from '../platform/errors';
import { stringifyJson } from '../platform/json';
import { bestEngine } from '../train/engine/native-cache';
import { cachedModel, hubCache, parseModelId } from '../train/hub/cache';
import { completeModel, downloadModel } from '../train/hub/download';
import { checkFits } from '../train/model/memory';
import { printable, say, write, type OutputOptions } from './output';

/** On standard error: one line that changes in a terminal, and elsewhere a line for each percent. */
export function downloadProgress(): (done: number, total: number) => void {
  let shown: number | undefined;
  return (done, total) => {
    const percent = Math.floor((100 * done) / total);
    if (percent === shown) return;
    if (shown === undefined) say(`Downloading into ${hubCache()}`);
    shown = percent;
    const text = `${percent}% of ${Math.ceil(total / 1e6)} MB`;
    tellParent({ kind: 'progress', text, percent });
    process.stderr.write(
      process.stderr.isTTY ? `\r${text}${percent === 100 ? '\n' : ''}` : `${text}\n`,
    );
  };
}

export async function downloadCommand(name: string, { json }: OutputOptions): Promise<void> {
  const id = parseModelId(name);
  if (!id)
    throw new InputError(
      `${name}: a Hugging Face id is written owner/name, or owner/name@revision.`,
    );
  const commit = await downloadModel(id, {
    check(architecture) {
      checkFits(id.repository, architecture, { withLora: true, engine: bestEngine() });
    },
    onProgress: downloadProgress(),
  });
  await completeModel({ ...id, revision: commit });
  const folder = cachedModel({ ...id, revision: commit })?.folder ?? '';
  await write(
    `${json ? stringifyJson({ model: id.repository, commit, folder }) : printable(folder)}\n`,
  );
}
