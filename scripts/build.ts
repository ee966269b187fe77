// Bundles everything into dist/. The VSIX and the npm package carry no node_modules.

import { build, type BuildOptions, type Metafile } from 'esbuild';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { editorSchema } from '../src/config/keys';
import { ROOT, run, runScript } from './script';

const dist = (...parts: string[]): string => join(ROOT, 'dist', ...parts);
const inPackage = (name: string, ...parts: string[]): string =>
  join(ROOT, 'node_modules', name, ...parts);

const SHARED: BuildOptions = {
  absWorkingDir: ROOT,
  outdir: 'dist',
  bundle: true,
  sourcemap: true,
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'none',
  logLevel: 'warning',
};

const NODE: BuildOptions = {
  entryPoints: {
    extension: 'src/extension/extension.ts',
    'service-thread': 'src/service/thread.ts',
    'heartbeat-thread': 'src/store/heartbeat-thread.ts',
    'reward-host': 'src/rewards/node-host.ts',
    'parquet-host': 'src/platform/parquet-host.ts',
    cli: 'src/cli/main.ts',
    index: 'src/index.ts',
  },
  platform: 'node',
  target: 'node20',
  external: ['vscode'],
  alias: {
    // tfjs-node's kernels use only the core of the package that they import.
    '@tensorflow/tfjs': '@tensorflow/tfjs-core',
    // Its UMD build loads its parts in a way that a bundler cannot follow.
    'jsonc-parser': 'jsonc-parser/lib/esm/main.js',
  },
};

const WEBVIEW: BuildOptions = {
  entryPoints: {
    'webview/panel': 'webview/panel/main.tsx',
    'webview/compare': 'webview/compare/main.tsx',
    'webview/dashboard': 'webview/dashboard/main.tsx',
    'webview/run-list': 'webview/run-list/main.tsx',
    'webview/browser': 'webview/browser/main.tsx',
  },
  platform: 'browser',
  target: 'chrome120',
  tsconfig: 'webview/tsconfig.json',
  minify: true,
  loader: { '.ttf': 'file' },
  assetNames: 'webview/[name]',
};

function copyAssets(): void {
  for (const name of ['tfjs-backend-wasm.wasm', 'tfjs-backend-wasm-simd.wasm']) {
    cpSync(inPackage('@tensorflow/tfjs-backend-wasm', 'dist', name), dist('wasm', name));
  }
  cpSync(inPackage('@tensorflow/tfjs-node', 'binding'), dist('addon'), { recursive: true });
  cpSync(inPackage('node-api-headers', 'include'), dist('addon'), { recursive: true });
  cpSync(join(ROOT, 'src', 'rewards', 'reward_host.py'), dist('reward_host.py'));
  writeFileSync(dist('config.schema.json'), JSON.stringify(editorSchema(), null, 2));
}

/** The licence of every package that is bundled or copied. */
function writeNotices(metafiles: readonly Metafile[]): void {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  const bundled = inputs.flatMap(
    (path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = [...new Set([...bundled, 'node_modules/node-api-headers'])]
    .sort()
    .map((folder) => {
      const read = (name: string): string => readFileSync(join(ROOT, folder, name), 'utf8');
      const { name, version, license } = JSON.parse(read('package.json')) as Record<string, string>;
      const texts = readdirSync(join(ROOT, folder)).filter((file) => /^licen[cs]e/i.test(file));
      return [`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
    });
  writeFileSync(dist('THIRD-PARTY-NOTICES.txt'), notices.join(`\n\n${'-'.repeat(80)}\n\n`));
}

runScript(async () => {
  rmSync(dist(), { recursive: true, force: true });
  mkdirSync(dist());
  const results = await Promise.all(
    [NODE, WEBVIEW].map((options) => build({ ...SHARED, ...options, metafile: true })),
  );
  copyAssets();
  writeNotices(results.map((result) => result.metafile));
  run(process.execPath, [
    inPackage('typescript', 'bin', 'tsc'),
    '--project',
    'src/tsconfig.library.json',
  ]);
});
