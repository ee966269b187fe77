// How verl 0.9 aggregates a loss: `agg_loss` in core_algos.py, as `ppo_loss` calls it.
import { asNumber } from '../../platform/json';
import { settingAt, type Settings } from '../../platform/settings';
import { sum } from '../../rl/statistics';
import type { LossConventions } from '../framework';
import { boundedTokenKl } from '../loss';
import { ACTOR, type Release } from './settings';

export function lossConventions(config: Settings, { isV1 }: Release): LossConventions {
  const onlyInReward =
    settingAt(config, 'algorithm.use_kl_in_reward') === true &&
    settingAt(config, `${ACTOR}.use_kl_loss`) !== true;
  // An update counts as this many rollouts, also when the V1 trainer has padded it to that size.
  const promptsPerUpdate = asNumber(settingAt(config, `${ACTOR}.ppo_mini_batch_size`));
  const groupSize = asNumber(settingAt(config, 'actor_rollout_ref.rollout.n'));
  return {
    denominator(mode, { microBatch, update, lengthCap }) {
      if (mode === 'token-mean') return sum(update.map(({ counted }) => counted));
      const rows = promptsPerUpdate && groupSize ? promptsPerUpdate * groupSize : update.length;
      if (mode !== 'seq-mean-token-sum-norm') return rows;
      // The V1 trainer pads a micro-batch to its longest response, and the legacy one to the cap.
      const longest = microBatch.reduce((most, { length }) => Math.max(most, length), 0);
      const width = isV1 ? longest : (lengthCap ?? longest);
      return rows * (asNumber(settingAt(config, `${ACTOR}.loss_scale_factor`)) ?? width);
    },
    tokenKl: boundedTokenKl(
      settingAt(config, onlyInReward ? 'algorithm.kl_penalty' : `${ACTOR}.kl_loss_type`),
    ),
    stdEpsilon: 1e-6,
  };
}
