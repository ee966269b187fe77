import { setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs-core';
import { sep } from 'node:path';
import type { Backend } from '../../config/schema';
import { describeError, InputError } from '../../platform/errors';
import type { Installation } from '../../platform/installation';
import { kernels } from './kernels';
import { installedAddon } from './native-cache';
import { WASM_KERNELS } from './wasm-kernels';

export interface Engine {
  readonly name: 'native' | 'wasm';
  /** Why `auto` did not get the native engine. */
  readonly note?: string;
}

async function startNative(threads: number): Promise<void> {
  const addon = installedAddon();
  if (addon === undefined) throw new Error('it is not set up');
  const { startNativeBackend } = await import('./native-backend');
  Object.assign(kernels, await startNativeBackend(addon, threads));
}

async function startWasm({ wasmFolder }: Installation): Promise<void> {
  setWasmPaths(wasmFolder + sep);
  if (!(await tf.setBackend('wasm'))) throw new Error('The WebAssembly engine did not start.');
  Object.assign(kernels, WASM_KERNELS);
}

/** Makes TensorFlow.js ready to use. Under Node, WebAssembly has one thread. */
export async function startEngine(
  backend: Backend,
  installation: Installation,
  threads = 1,
): Promise<Engine> {
  tf.env().set('PROD', true);
  let note: string | undefined;
  if (backend !== 'wasm') {
    try {
      await startNative(threads);
      return { name: 'native' };
    } catch (error) {
      note = `The native engine is not available: ${describeError(error).split('\n')[0]}. Run "Rollscope: Set Up Native Engine", or "rollscope setup-native".`;
      if (backend === 'native') throw new InputError(note);
    }
  }
  await startWasm(installation);
  return { name: 'wasm', note };
}
