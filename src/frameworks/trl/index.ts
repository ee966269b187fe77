// TRL's GRPO and RLOO, PPO, DPO and online DPO trainers. Their keys are tested against 1.20, GRPO's also against 0.24, and PPO's against 1.10.
import type { Evidence, Framework, Trainer } from '../framework';
import { consoleDialect } from './console';
import { completions, readText, trainerState } from './files';
import { LOSS_CONVENTIONS } from './loss';
import {
  dpoSettings,
  grpoSettings,
  isWholeConfig,
  onlineDpoSettings,
  ppoSettings,
} from './settings';
import { DPO, GRPO, ONLINE_DPO, PPO } from './vocabularies';

const NEWEST = '1.20';
const SAMPLES_ITSELF = /^(objective\/|policy\/approxkl_avg)/;
const HAS_PAIRS = /^(rewards\/(margins|chosen|accuracies)|logps\/chosen)$/;
const GRPO_NAMES = /^(completions\/|completion_length$|reward_std$|clip_ratio\/|rewards\/)/;

function trainer({ series, config, recordedAs }: Evidence): Trainer {
  const logs = (pattern: RegExp): boolean => series.some((name) => pattern.test(name));
  if (logs(SAMPLES_ITSELF) && logs(HAS_PAIRS))
    return {
      label: 'TRL online DPO',
      vocabulary: ONLINE_DPO,
      ...onlineDpoSettings(config),
      loss: LOSS_CONVENTIONS,
      rolloutAdvice: "TRL's online DPO saves none.",
    };
  if (logs(SAMPLES_ITSELF))
    return {
      label: 'TRL PPO',
      vocabulary: PPO,
      ...ppoSettings(config),
      loss: LOSS_CONVENTIONS,
      rolloutAdvice:
        "TRL's PPO sends a table of them to W&B. Open the folder that holds both that and the log.",
    };
  if (recordedAs === 'trl-dpo' || (recordedAs !== 'trl' && logs(HAS_PAIRS)))
    return {
      label: 'TRL DPO',
      vocabulary: DPO,
      ...dpoSettings(config),
      loss: LOSS_CONVENTIONS,
      rolloutAdvice: "TRL's DPO saves none.",
    };
  return {
    label: 'TRL',
    assumedVersion: isWholeConfig(config) ? undefined : NEWEST,
    vocabulary: GRPO,
    ...grpoSettings(config),
    loss: LOSS_CONVENTIONS,
    rolloutAdvice:
      "TRL's GRPO saves them with log_completions=True. Open the folder that holds both them and the log.",
  };
}

export const trl: Framework = {
  id: 'trl',
  label: 'TRL',
  signature: new RegExp(
    [SAMPLES_ITSELF, HAS_PAIRS, GRPO_NAMES].map(({ source }) => source).join('|'),
  ),
  offersArguments: true,
  trainer,
  logs: {
    formats: {
      'trl-console': {
        label: 'TRL console log',
        precision: 1,
        isConsole: true,
        startsEmpty: true,
        continues: true,
      },
      'trl-state': { label: 'trainer state', precision: 5, isSnapshot: true },
      'trl-completions': { label: 'TRL completions', rolloutPriority: 1, namesWriter: true },
    },
    console: consoleDialect,
    document: trainerState,
    rollouts: completions,
    readText,
  },
  recording: {
    description: 'GRPOTrainer and DPOTrainer',
    code: 'import rollscope\nrollscope.attach(trainer)\n',
    where: 'Paste it before trainer.train().',
  },
};
