// The runs that a sweep's config and flags describe.
import { defaultRunName } from '../config/naming';
import { resolveSweep } from '../config/resolve';
import { fileSettingsFor } from '../config/resuming';
import { withoutSecrets } from '../config/reward-secrets';
import { settingsInUse } from '../config/scope';
import { MAX_SWEEP_RUNS } from '../config/sweep';
import { InputError } from '../platform/errors';
import { hideSecretsInText } from '../platform/secrets';
import type { PlannedRun } from '../store/sweep';
import { pinInputs } from '../train/inputs';
import { downloadProgress } from './download';
import {
  ConfigFile,
  flagLayers,
  overrideLayer,
  problemError,
  resolveLayers,
  type ConfigFlags,
  type Layer,
} from './train-config';

export interface SweepFlags extends ConfigFlags {
  readonly vary?: readonly string[];
  readonly seeds?: readonly number[];
}

interface Variant {
  readonly names: readonly string[];
  /** They override --set, which would otherwise make two variants one. */
  readonly own: readonly Layer[];
}

function crossed(variants: readonly Variant[], assignment: string): Variant[] {
  const [, key, values] = /^([^=]+)=(.+)$/s.exec(assignment) ?? [];
  if (!key || key.trim() === 'seed')
    throw new InputError(
      `--vary ${assignment}: Write it as KEY=A,B,C, and give seeds with --seeds.`,
    );
  return variants.flatMap((variant) =>
    [...new Set(values.split(',').map((value) => `${key.trim()}=${value.trim()}`))].map((one) => ({
      ...variant,
      names: [...variant.names, one],
      own: [...variant.own, overrideLayer('--vary', one)],
    })),
  );
}

/** By variant, and then by seed. Every run's settings are checked before any starts. */
export async function planSweep(
  configPath: string | undefined,
  flags: SweepFlags,
  runsFolders: readonly string[],
): Promise<{ name: string; runs: PlannedRun[] }> {
  const file = configPath === undefined ? undefined : new ConfigFile(configPath);
  const base = file ? [file.layer()] : [];
  const overrides = flagLayers(flags);
  const { sweep, problems } = resolveSweep(file?.document.sweep ?? {});
  if (!sweep) throw problemError(base, problems);
  const listed = sweep.variants.map((settings, i): Variant => ({
    names: [settings.name],
    own: file ? [file.layer(settings, 'sweep', 'variants', String(i))] : [],
  }));
  const variants = (flags.vary ?? []).reduce(
    crossed,
    listed.length > 0 ? listed : [{ names: [], own: [] }],
  );
  const seeds = [...new Set(flags.seeds ?? sweep.seeds)];
  if (variants.length * seeds.length > MAX_SWEEP_RUNS) {
    throw new InputError(
      `This sweep has ${variants.length * seeds.length} runs, and the limit is ${MAX_SWEEP_RUNS}.`,
    );
  }

  const name = defaultRunName(resolveLayers([...base, ...overrides]), configPath);
  const runs: PlannedRun[] = [];
  for (const { names, own } of variants) {
    const layers = [...base, ...overrides, ...own, ...flagLayers({ steps: flags.steps })];
    const config = await pinInputs(resolveLayers(layers), runsFolders, downloadProgress());
    if (config.dpo.save_dir !== null) {
      throw problemError(layers, [
        {
          keys: [['dpo', 'save_dir']],
          message: "A sweep's runs cannot share one dpo.save_dir.",
          inSchema: false,
        },
      ]);
    }
    const shown = hideSecretsInText(names.join(', ')) || name;
    // Variants that differ only in a secret would have one name.
    const variant = runs.some((run) => run.variant === shown)
      ? `${shown}, variant ${runs.length / seeds.length + 1}`
      : shown;
    const fileSettings = file && withoutSecrets(fileSettingsFor(file.document, variant));
    runs.push(
      ...seeds.map((seed) => ({
        variant,
        seed,
        fileSettings,
        config: settingsInUse({ ...config, name: variant.slice(0, 200), seed }),
      })),
    );
  }
  return { name, runs };
}
