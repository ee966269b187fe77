// A trainer that no framework recognises, such as a loop of the user's own.
import type { Framework, SettingName, Vocabulary } from './framework';
import { USUAL_LOSS } from './loss';

const VOCABULARY: Vocabulary = {
  names: {
    reward: ['reward', 'reward/mean', 'reward_mean', 'mean_reward', 'avg_reward', 'score'],
    'held-out-reward': ['eval_reward', 'val/reward'],
    length: ['response_length/mean'],
    entropy: ['entropy'],
    'clip-fraction': ['clipfrac', 'clip_fraction'],
    'gradient-norm': ['grad_norm'],
    loss: ['loss'],
    'held-out-loss': ['eval_loss'],
    'learning-rate': ['learning_rate', 'lr'],
  },
};

export const unknown: Framework = {
  id: 'other',
  label: 'Another trainer',
  trainer: () => ({
    label: undefined,
    vocabulary: VOCABULARY,
    setting: () => undefined,
    argumentsFor: (changes) => ({ words: [], lacking: Object.keys(changes) as SettingName[] }),
    loss: USUAL_LOSS,
  }),
};
