// Sets up the native engine, for `npm run setup:native`, `rollscope setup-native` and the editor.
// tfjs-node's addon is two C++ files that need only Node-API's headers, which ship with Rollscope.
// Compiling them directly needs no Node, npm, Python or make on the machine.

import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { nodeEnvironment } from '../../platform/environment';
import { atPath, describeError, InputError } from '../../platform/errors';
import { listFolder } from '../../platform/files';
import type { Installation } from '../../platform/installation';
import { findConda, findProgram, installFromCondaForge, runProgram } from '../../platform/programs';
import { installedAddon, nativeFolder, recordAddon, TFJS_NODE_VERSION } from './native-cache';

/** 2.8 to 2.18 work. 2.19 needs a newer libstdc++ than Debian 12 has. */
const LIBTENSORFLOW_SPEC = 'libtensorflow=2.15.0=cpu*';
const ADDON_NAME = 'tfjs_binding.node';

export interface SetupOptions {
  readonly installation: Installation;
  /** A folder with libtensorflow's `include` and `lib`. */
  readonly libtensorflow?: string | undefined;
  readonly report: (line: string) => void;
}

/** One way to get the addon: either what it lacks, or how to do it. */
type Route = { readonly name: string } & (
  { readonly missing: readonly string[] } | { readonly install: () => Promise<string> }
);

const COMPILER =
  process.platform === 'win32'
    ? 'Linux or macOS (on Windows, use WSL)'
    : 'a C++ compiler (c++, g++ or clang++)';

const findCompiler = (): string | undefined =>
  process.platform === 'win32' ? undefined : findProgram(process.env.CXX, 'c++', 'g++', 'clang++');

function missingFromPrefix(prefix: string): string[] {
  const header = join(prefix, 'include', 'tensorflow', 'c', 'eager', 'c_api.h');
  const libraries = ['libtensorflow', 'libtensorflow_framework'].map((name) =>
    join(prefix, 'lib', name + (process.platform === 'darwin' ? '.dylib' : '.so')),
  );
  return [header, ...libraries].filter((path) => !existsSync(path));
}

async function compile(compiler: string, prefix: string, options: SetupOptions): Promise<string> {
  options.report('Compiling the addon…');
  const sources = options.installation.addonSources;
  // A name of its own leaves the addon that works, and any trainer that has it mapped, untouched.
  const addon = join(nativeFolder(), `${Date.now()}-${process.pid}-${ADDON_NAME}`);
  const lib = join(prefix, 'lib');
  await runProgram(compiler, [
    ...['-shared', '-fPIC', '-O2', '-std=c++17', '-w'],
    ...['-DNAPI_VERSION=8', '-DNODE_GYP_MODULE_NAME=tfjs_binding', '-DBUILDING_NODE_EXTENSION'],
    ...['-I', sources, '-I', join(prefix, 'include')],
    ...[join(sources, 'tfjs_backend.cc'), join(sources, 'tfjs_binding.cc')],
    ...['-L', lib, '-ltensorflow', '-ltensorflow_framework', '-Xlinker', '-rpath', '-Xlinker', lib],
    ...(process.platform === 'darwin' ? ['-undefined', 'dynamic_lookup'] : []),
    ...['-o', addon],
  ]);
  return addon;
}

function fromFolder(folder: string, options: SetupOptions): Route {
  const name = `the libtensorflow in ${folder}`;
  const compiler = findCompiler();
  const missing = [...missingFromPrefix(folder), ...(compiler ? [] : [COMPILER])];
  if (!compiler || missing.length > 0) return { name, missing };
  return { name, install: () => compile(compiler, folder, options) };
}

function fromCondaForge(options: SetupOptions): Route {
  const name = 'conda-forge';
  const conda = findConda();
  const compiler = findCompiler();
  if (!conda || !compiler) {
    return {
      name,
      missing: [...(conda ? [] : ['micromamba, mamba or conda']), ...(compiler ? [] : [COMPILER])],
    };
  }
  const install = async (): Promise<string> => {
    const prefix = join(nativeFolder(), 'libtensorflow');
    const finished = join(prefix, 'rollscope-finished');
    if (!existsSync(finished) || missingFromPrefix(prefix).length > 0) {
      options.report('Downloading libtensorflow, which takes a minute or two…');
      rmSync(prefix, { recursive: true, force: true });
      await installFromCondaForge(conda, prefix, LIBTENSORFLOW_SPEC);
      writeFileSync(finished, '');
    }
    return compile(compiler, prefix, options);
  };
  return { name, install };
}

function fromPackageInstaller(options: SetupOptions): Route {
  const name = "tfjs-node's own installer";
  const npm = findProgram('npm');
  if (!npm) return { name, missing: ['npm'] };
  const install = async (): Promise<string> => {
    options.report('Running npm, which downloads libtensorflow and the addon…');
    const cwd = join(nativeFolder(), 'npm');
    rmSync(cwd, { recursive: true, force: true });
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'package.json'), '{ "private": true }\n');
    const spec = `@tensorflow/tfjs-node@${TFJS_NODE_VERSION}`;
    // Under `npm run`, the calling project's own prefix arrives in the environment.
    await runProgram(npm, ['install', '--prefix', cwd, '--ignore-scripts=false', spec], { cwd });
    const lib = join(cwd, 'node_modules', '@tensorflow', 'tfjs-node', 'lib');
    const addon = listFolder(lib)
      .map((abi) => join(lib, abi, ADDON_NAME))
      .find((path) => existsSync(path));
    if (!addon) throw new Error(`it left no ${ADDON_NAME} in ${lib}`);
    return addon;
  };
  return { name, install };
}

/** In a process of its own, since a library that does not suit the machine crashes on loading. */
function probe(addon: string, { cli }: Installation): Promise<void> {
  return runProgram(process.execPath, [cli, 'probe-native', addon], { env: nodeEnvironment() });
}

async function alreadyWorks(installation: Installation): Promise<boolean> {
  try {
    const addon = installedAddon();
    if (addon !== undefined) await probe(addon, installation);
    return addon !== undefined;
  } catch {
    return false;
  }
}

/** Tries each route that has what it needs. If none works, the error says why for each. */
export async function setUpNativeEngine(options: SetupOptions): Promise<void> {
  const { installation, libtensorflow, report } = options;
  if (!libtensorflow && (await alreadyWorks(installation))) {
    report('The native engine is already set up.');
    return;
  }
  const routes = [
    ...(libtensorflow ? [fromFolder(resolve(libtensorflow), options)] : []),
    fromCondaForge(options),
    fromPackageInstaller(options),
  ];

  // A working engine is not rebuilt from elsewhere because the named folder is wrong.
  if (libtensorflow && (await alreadyWorks(installation))) routes.length = 1;

  const reasons: string[] = [];
  for (const route of routes) {
    if ('missing' in route) {
      reasons.push(`Using ${route.name} needs ${route.missing.join(' and ')}.`);
      report(`Skipping ${route.name}: missing ${route.missing.join(' and ')}.`);
      continue;
    }
    report(`Trying ${route.name}.`);
    atPath(nativeFolder(), () => mkdirSync(nativeFolder(), { recursive: true }));
    try {
      const addon = await route.install();
      await probe(addon, installation);
      recordAddon(addon, route.name);
      report(`The native engine is set up, from ${route.name}.`);
      return;
    } catch (error) {
      report(describeError(error));
      reasons.push(`Using ${route.name} failed: ${describeError(error).split('\n')[0]}.`);
    }
  }
  throw new InputError(
    `${routes.length === 1 ? 'The native engine stays as it was' : 'The native engine was not set up, so training uses WebAssembly'}. ${reasons.join(' ')}`,
  );
}
