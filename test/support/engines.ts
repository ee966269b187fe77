import { installedAddon } from '../../src/train/engine/native-cache';

/** `npm test` sets the native engine up first, and says so if it could not. */
export const lacksNative = installedAddon() === undefined;
