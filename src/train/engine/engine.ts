import '@tensorflow/tfjs-core/dist/register_all_gradients';
import { setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs-core';
import { sep } from 'node:path';
import type { Backend } from '../../config/schema';
import { describeError, InputError } from '../../runs/io/errors';
import type { Installation } from '../installation';
import { installedAddon } from './native-cache';

export interface Engine {
  readonly name: 'native' | 'wasm';
  /** Why `auto` did not get the native engine. */
  readonly note?: string;
}

async function startNative(): Promise<void> {
  const addon = installedAddon();
  if (addon === undefined) throw new Error('it is not set up');
  const { startNativeBackend } = await import('./native-backend');
  await startNativeBackend(addon);
}

async function startWasm({ wasmFolder }: Installation): Promise<void> {
  setWasmPaths(wasmFolder + sep);
  if (!(await tf.setBackend('wasm'))) throw new Error('The WebAssembly engine did not start.');
}

/** Makes TensorFlow.js ready to use. */
export async function startEngine(backend: Backend, installation: Installation): Promise<Engine> {
  tf.env().set('PROD', true);
  let note: string | undefined;
  if (backend !== 'wasm') {
    try {
      await startNative();
      return { name: 'native' };
    } catch (error) {
      note = `The native engine is not available: ${describeError(error).split('\n')[0]}. Run "Rollscope: Set Up Native Engine", or "rollscope setup-native".`;
      if (backend === 'native') throw new InputError(note);
    }
  }
  await startWasm(installation);
  return { name: 'wasm', note };
}
