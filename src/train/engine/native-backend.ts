// @tensorflow/tfjs-node's backend and kernels, around an addon that lives outside node_modules.
// The package's own entry point would look for the addon beside itself.

import * as tf from '@tensorflow/tfjs-core';
import type { TFJSBinding } from '@tensorflow/tfjs-node/dist/tfjs_binding';
import { createRequire } from 'node:module';
import { setForThisProcess } from '../../platform/environment';
import type { Kernels } from './kernels';
import { nativeKernels } from './native-kernels';

export async function startNativeBackend(addon: string, threads: number): Promise<Kernels> {
  setForThisProcess('TF_CPP_MIN_LOG_LEVEL', '2');
  setForThisProcess('TF_NUM_INTRAOP_THREADS', String(threads));
  setForThisProcess('TF_NUM_INTEROP_THREADS', '1');

  const load = createRequire(addon);
  const binding = load(addon) as TFJSBinding;
  // Node 23 removed these two, which tfjs-node calls.
  Object.assign(load('node:util') as object, {
    isArray: Array.isArray,
    isNullOrUndefined: (value: unknown) => value === null || value === undefined,
  });

  await import('@tensorflow/tfjs-node/dist/register_all_kernels');
  const { NodeJSKernelBackend } = await import('@tensorflow/tfjs-node/dist/nodejs_kernel_backend');
  tf.registerBackend('tensorflow', () => new NodeJSKernelBackend(binding, '@tensorflow/tfjs-node'));
  const backend = (await tf.setBackend('tensorflow')) && tf.backend();
  if (!(backend instanceof NodeJSKernelBackend)) throw new Error('its backend did not start');
  return nativeKernels(backend);
}

/** Throws unless the addon loads and multiplies. A bad library may end the process instead. */
export async function probeNativeBackend(addon: string): Promise<void> {
  await startNativeBackend(addon, 1);
  const [product] = tf.matMul([[1, 2]], [[3], [4]]).dataSync();
  if (product !== 11) throw new Error(`it computes 1·3 + 2·4 as ${product}`);
}
