// Finds the runs in a folder and below it.

import type { Dirent } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import { errorCode, fileError } from '../platform/errors';
import { contains } from '../platform/files';
import { isRunFolder } from '../store/reader';
import { groupFolder } from './joining/grouping';
import { logsOf, type RunFiles } from './joining/run-files';
import { CHECKPOINT_FOLDER } from './joining/same-run';
import { LogFile } from './log-file';

const MAX_DEPTH = 10;
const MAX_FOLDERS = 5000;
/** After this many non-log files of one kind, a folder is assumed to contain data. Job output files are always checked. */
const MISSES_A_FOLDER = 50;

const SKIPPED_FOLDER =
  /^(\.(?!rollscope$)|node_modules$|site-packages$|__pycache__$|global_step_?\d+$|models--|datasets--)/;
/** Weights, code, documents, pictures and archives are never opened. */
const SKIPPED_ENDINGS = new Set(
  `safetensors bin pt pth ckpt distcp gguf onnx h5 npy npz pkl arrow model py pyc pyi ipynb sh bash slurm sbatch js mjs cjs jsx ts mts tsx map
  c cc cpp cu h hpp rs go java so o a md mdx rst tex pdf html css xml svg png jpg jpeg gif webp ico mp3 mp4 wav ttf woff woff2 zip tar whl vsix
  toml lock cfg ini jsonc jinja patch diff`
    .split(/\s+/)
    .map((ending) => `.${ending}`),
);
const SKIPPED_FILE =
  /^\.|^(tokenizer|vocab|merges|package|wandb-(summary|metadata)|debug(-\w+)?\.log$)|\.index\.json$/;

export interface FoundRuns {
  readonly fileSets: readonly RunFiles[];
  /** Rollscope's own run folders. */
  readonly folders: readonly string[];
  /** The search stopped at `MAX_FOLDERS`. */
  readonly incomplete: boolean;
}

interface Walk {
  readonly folders: string[];
  readonly incidental: LogFile[];
  /** The real paths of the root and of each link that was followed. */
  readonly reached: string[];
  visited: number;
}

/** Outputs are often a link to another disk. A link to what is searched anyway would repeat its runs. */
async function leadsElsewhere(link: string, { reached }: Walk): Promise<boolean> {
  const target = await realpath(link).catch(() => reached[0]);
  if (reached.some((folder) => contains(folder, target) || contains(target, folder))) return false;
  reached.push(target);
  return true;
}

const collator = new Intl.Collator('en', { numeric: true });
export const naturalOrder = (a: string, b: string): number => collator.compare(a, b);

function wantedFiles(folder: string, entries: readonly Dirent[]): string[] {
  const names = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
  if (CHECKPOINT_FOLDER.test(basename(folder)))
    return names.filter((name) => name.startsWith('trainer_state'));
  return names.filter(
    (name) => !SKIPPED_FILE.test(name) && !SKIPPED_ENDINGS.has(extname(name).toLowerCase()),
  );
}

/** Each checkpoint repeats the history, so the last two and the newest are enough. `names` are in order. */
async function wantedFolders(folder: string, names: readonly string[]): Promise<string[]> {
  const checkpoints = names.filter((name) => CHECKPOINT_FOLDER.test(name));
  const times = await Promise.all(
    checkpoints.map(
      async (name) => (await stat(join(folder, name)).catch(() => undefined))?.mtimeMs ?? 0,
    ),
  );
  const needed = [...checkpoints.slice(-2), checkpoints[times.lastIndexOf(Math.max(...times))]];
  return names.filter((name) =>
    checkpoints.includes(name) ? needed.includes(name) : !SKIPPED_FOLDER.test(name),
  );
}

/** Keeps the files that it has read, so that looking again costs only what has changed. */
export class LogSearch {
  /** Weak references: a file stays cached only while a run refers to it. */
  private readonly logs = new Map<string, WeakRef<LogFile>>();
  private readonly others = new Map<string, LogFile>();

  /** For a file that the user named. */
  async open(path: string): Promise<LogFile> {
    const known = this.logs.get(path)?.deref();
    const file = known ?? new LogFile(path, true);
    await file.refresh();
    if (file.log) this.logs.set(path, new WeakRef(file));
    return file;
  }

  /** With `datasets`, datasets and exports count too, if the folder holds nothing else. */
  async search(root: string, datasets: boolean): Promise<FoundRuns> {
    const walk: Walk = {
      folders: [],
      visited: 0,
      incidental: [],
      reached: [await realpath(root).catch(() => root)],
    };
    let fileSets = await this.searchFolder(root, 0, walk);
    const shown = (runFiles: RunFiles): boolean =>
      logsOf(runFiles).some(({ format }) => format !== 'wandb-config');
    if (fileSets.some(shown) || walk.folders.length > 0 || !datasets)
      fileSets = fileSets.filter(shown);
    else if (walk.incidental.length > 0) fileSets = walk.incidental.map((file) => [file]);
    return { fileSets, folders: walk.folders, incomplete: walk.visited > MAX_FOLDERS };
  }

  private async searchFolder(folder: string, depth: number, walk: Walk): Promise<RunFiles[]> {
    if (++walk.visited > MAX_FOLDERS) return [];
    const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
      if (depth === 0 || !errorCode(error)) throw fileError(folder, error);
      return [];
    });
    entries.sort((a, b) => naturalOrder(a.name, b.name));
    const has = (name: string): boolean => entries.some((entry) => entry.name === name);
    if (has('run.json') && isRunFolder(folder)) walk.folders.push(folder);
    if (walk.folders.at(-1) === folder || has('pyvenv.cfg') || has('conda-meta')) return [];

    const files: LogFile[] = [];
    const subfolders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
    const misses = new Map<string, number>();
    for (const name of wantedFiles(folder, entries)) {
      const missed = misses.get(extname(name)) ?? 0;
      if (missed >= MISSES_A_FOLDER && !/\.(out|err|log)$|tfevents/.test(name)) continue;
      const stats = await stat(join(folder, name)).catch(() => undefined);
      if (stats?.isDirectory() && (await leadsElsewhere(join(folder, name), walk)))
        subfolders.push(name);
      const file = stats?.isFile()
        ? await this.glance(join(folder, name), stats.size, stats.mtimeMs)
        : undefined;
      if (file?.log?.incidental) walk.incidental.push(file);
      else if (file) files.push(file);
      misses.set(extname(name), file && !file.log?.incidental ? 0 : missed + 1);
    }

    const below: RunFiles[][] = [];
    for (const name of depth < MAX_DEPTH ? await wantedFolders(folder, subfolders) : []) {
      below.push(await this.searchFolder(join(folder, name), depth + 1, walk));
    }
    return groupFolder(folder, files, below);
  }

  /** The file, if it is a log or a damaged one. */
  private async glance(
    path: string,
    size: number,
    modifiedMs: number,
  ): Promise<LogFile | undefined> {
    const file = this.logs.get(path)?.deref() ?? this.others.get(path) ?? new LogFile(path, false);
    if (file.log || file.size !== size || file.modified !== modifiedMs / 1000) await file.refresh();
    if (file.log) {
      this.logs.set(path, new WeakRef(file));
      this.others.delete(path);
    } else {
      this.others.set(path, file);
    }
    return file.log || file.damaged ? file : undefined;
  }
}
