// Which keys each method reads. An entry is a key, or a whole section.
import { PRESETS, type Method } from './presets';
import type { RunConfig } from './schema';
import { isSettings, type Settings } from './settings';

const OFFLINE_ONLY = ['data.num_synthetic_samples', 'trainer.total_epochs'];
const ONLINE_ONLY = [
  'data.gen_batch_size',
  'actor',
  'critic',
  'algorithm',
  'adaptive',
  'replay',
  'reward_model.num_examine',
];
const OPTIMISER = ['actor.optim', 'actor.grad_clip'];

const SCOPES: Readonly<Record<Method, { unread: readonly string[]; except: readonly string[] }>> = {
  online: { unread: [...OFFLINE_ONLY, 'dpo'], except: [] },
  sft: { unread: [...ONLINE_ONLY, 'dpo', 'rollout.n'], except: OPTIMISER },
  'reward-model': {
    unread: [...ONLINE_ONLY, 'dpo', 'data.val_max_samples', 'rollout.val_kwargs'],
    except: [...OPTIMISER, 'critic.optim'],
  },
  dpo: { unread: ONLINE_ONLY, except: OPTIMISER },
};

export function readsKey(method: Method, key: string): boolean {
  const among = (entries: readonly string[]): boolean =>
    entries.some((entry) => `${key}.`.startsWith(`${entry}.`));
  return !among(SCOPES[method].unread) || among(SCOPES[method].except);
}

/** Without the keys that its method does not read. This is what a run stores. */
export function settingsInUse(config: RunConfig): Settings {
  const prune = (settings: Settings, prefix: string): Settings =>
    Object.fromEntries(
      Object.entries(settings).flatMap(([name, value]) => {
        const kept = isSettings(value) ? prune(value, `${prefix}${name}.`) : value;
        const isRead = isSettings(kept) && Object.keys(kept).length > 0;
        return isRead || readsKey(PRESETS[config.preset].method, prefix + name)
          ? [[name, kept]]
          : [];
      }),
    );
  return prune(config, '');
}
