// Changes, as each trainer's command line would take them.
import { keyIn, overrideFor } from '../trainer-keys';
import type { ChangeName, Changes } from './changes';

const TRL_LOSSES: Readonly<Partial<Record<string, string>>> = {
  'token-mean': 'dapo',
  'seq-mean-token-mean': 'grpo',
  'seq-mean-token-sum-norm': 'dr_grpo',
};

function trlValue(
  name: ChangeName,
  value: string | number | boolean,
  loss: string | undefined,
): string | number | boolean | undefined {
  if (loss === 'cispo') {
    // There, TRL's epsilon_high is the bound itself. It has no lower one, and one way to aggregate.
    if (name === 'clip_ratio_high') return Number((1 + Number(value)).toPrecision(12));
    if (name === 'clip_ratio_low' || name === 'loss_agg_mode') return undefined;
  }
  if (name === 'loss_agg_mode') return TRL_LOSSES[String(value)];
  if (name === 'norm_adv_by_std_in_grpo') return value ? 'group' : 'none';
  return name === 'tis_imp_ratio_cap' && Number(value) <= 0 ? undefined : value;
}

/** `lacking` are the changes that the trainer has no argument for. */
export function argumentsFor(
  changes: Changes,
  framework: 'rollscope' | 'verl' | 'trl',
  loss?: string,
): { text: string; lacking: string[] } {
  const written = (Object.entries(changes) as [ChangeName, string | number | boolean][]).map(
    ([name, given]) => {
      const [key, value] = [
        keyIn(name, framework),
        framework === 'trl' ? trlValue(name, given, loss) : given,
      ];
      return {
        name,
        text:
          key === undefined || value === undefined ? undefined : overrideFor(key, value, framework),
      };
    },
  );
  return {
    text: written.flatMap(({ text }) => text ?? []).join(' '),
    lacking: written.flatMap(({ name, text }) => (text ? [] : name)),
  };
}

/** By Rollscope's dotted keys. */
export function settingsFor(changes: Changes): [key: string, value: unknown][] {
  return Object.entries(changes).map(([name, value]) => [
    keyIn(name as ChangeName, 'rollscope') ?? name,
    value,
  ]);
}
