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
  return {
    denominator(mode, { microBatch, update, lengthCap }) {
      if (mode === 'token-mean') return sum(update.map(({ counted }) => counted));
      if (mode !== 'seq-mean-token-sum-norm') return update.length;
      // The V1 trainer pads a micro-batch to its longest response, and the legacy one to the cap.
      const longest = microBatch.reduce((most, { length }) => Math.max(most, length), 0);
      const width = isV1 ? longest : (lengthCap ?? longest);
      return update.length * (asNumber(settingAt(config, `${ACTOR}.loss_scale_factor`)) ?? width);
    },
    tokenKl: boundedTokenKl(
      settingAt(config, onlyInReward ? 'algorithm.kl_penalty' : `${ACTOR}.kl_loss_type`),
    ),
    stdEpsilon: 1e-6,
  };
}
