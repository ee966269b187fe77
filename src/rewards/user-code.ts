// Loading and calling the user's TypeScript or JavaScript.
import { createRequire } from 'node:module';
import { extname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { transform } from 'sucrase';
import { readText } from '../platform/text';
import { withinTime } from '../platform/time-limit';
import { timeoutMessage } from './blame';
import type { Failure, Frame } from './messages';

export const SCRIPT_ENDINGS = ['.ts', '.mts', '.cts', '.js', '.mjs', '.cjs'];
const MAX_SOURCE_BYTES = 16 * 2 ** 20;

export type UserFunction = (...args: unknown[]) => unknown;

interface Compilable {
  _compile(code: string, file: string): void;
}
type Loader = (module: Compilable, file: string) => void;

/** Sucrase keeps every statement on its line, so stack traces need no source map. A debugger needs a source map to show the original file. */
function compile(file: string): string {
  const transforms = extname(file).endsWith('ts')
    ? (['typescript', 'imports'] as const)
    : (['imports'] as const);
  try {
    const { code, sourceMap } = transform(readText(file, MAX_SOURCE_BYTES), {
      transforms: [...transforms],
      disableESTransforms: true,
      preserveDynamicImport: true,
      filePath: pathToFileURL(file).href,
      sourceMapOptions: { compiledFilename: file },
    });
    const map = Buffer.from(JSON.stringify(sourceMap)).toString('base64');
    return `${code}\n//# sourceMappingURL=data:application/json;base64,${map}`;
  } catch (error) {
    const line = (error as { loc?: { line: number } }).loc?.line;
    if (line !== undefined) (error as Error).stack = `    at ${file}:${line}:1`;
    throw error;
  }
}

/** The Node inside VS Code may be too old to read TypeScript, or `export` in a .js file. */
function loadExports(path: string): unknown {
  if (extname(path) === '.mjs') return import(pathToFileURL(path).href);
  const require = createRequire(path);
  const loaders = (require as unknown as { extensions: Record<string, Loader> }).extensions;
  const plain = loaders['.js'];
  for (const ending of ['.js', '.ts', '.mts', '.cts']) {
    loaders[ending] = (module, file) => {
      if (/[\\/]node_modules[\\/]/.test(file)) plain(module, file);
      else module._compile(compile(file), file);
    };
  }
  return require(path);
}

/** The export called `name`. With none given: `usual`, in snake or camel case, or the file's only function. */
export async function loadFunction(
  path: string,
  name: string | null,
  usual: string,
  seconds: number,
): Promise<{ name: string; line: number | null; call: UserFunction }> {
  const exported = await runUserCode(() => loadExports(path), seconds);
  const entries =
    typeof exported === 'function'
      ? [['default', exported] as const]
      : Object.entries(exported ?? {});
  const functions = entries.filter(
    (entry): entry is [string, UserFunction] => typeof entry[1] === 'function',
  );
  const plain = (text: string): string => text.replaceAll('_', '').toLowerCase();
  const found =
    name === null
      ? (functions.find(([key]) => plain(key) === plain(usual)) ??
        (functions.length === 1 ? functions[0] : functions.find(([key]) => key === 'default')))
      : (functions.find(([key]) => key === name) ??
        functions.find(([, call]) => call.name === name));
  if (!found) {
    const others = functions.map(([key]) => key).join(', ') || 'no function';
    throw new Refusal(`it does not export a function named ${name ?? usual}. It exports ${others}`);
  }
  const [key, call] = found;
  const label = key === 'default' && call.name !== '' ? call.name : key;
  const definition = new RegExp(
    String.raw`(function\s+|(const|let|var)\s+|exports\.|export\s+)${label.replace(/\W/g, '\\$&')}\b`,
  );
  const index = readText(path, MAX_SOURCE_BYTES)
    .split(/\r\n|\r|\n/)
    .findIndex((line) => definition.test(line));
  return { name: label, line: index < 0 ? null : index + 1, call };
}

/** An error that Rollscope raises about the user's code, as opposed to an error that the code threw. */
export class Refusal extends Error {}

export class Timeout extends Refusal {
  constructor(seconds: number) {
    super(timeoutMessage(seconds));
  }
}

export const runUserCode = <T>(work: () => T, seconds: number): T =>
  withinTime(work, seconds, () => new Timeout(seconds));

export function failureOf(error: unknown): Failure {
  if (error instanceof Refusal) return { message: error.message, frames: [] };
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  const frames = Array.from(
    stack.matchAll(/^\s+at (?:.*? \()?(?:async )?(.+?):(\d+):\d+\)?$/gm),
    ([, file, line]): Frame => [
      file.startsWith('file:') ? fileURLToPath(file) : file,
      Number(line),
    ],
  );
  return { message: String(error).split('\nRequire stack:')[0], frames };
}
