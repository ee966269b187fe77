import type { PartialConfig, RunConfig } from './schema';

export interface Preset {
  readonly title: string;
  readonly about: string;
  /** Where it differs from the schema's defaults. */
  readonly settings: PartialConfig;
}

export const PRESETS: Readonly<Record<RunConfig['preset'], Preset>> = {
  dapo: {
    title: 'DAPO',
    about: 'Clip-Higher, dynamic sampling, token-level loss and a soft overlong penalty',
    settings: {},
  },
};

export function presetNamed(name: unknown): Preset | undefined {
  return Object.entries(PRESETS).find(([key]) => key === name)?.[1];
}
