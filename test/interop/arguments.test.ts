// Every setting and argument that Rollscope offers, given to the trainer's own parser.
import { isDeepStrictEqual } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { FRAMEWORKS } from '../../src/frameworks';
import { startParser } from './parsers';

/** A value for each setting that is no trainer's default. */
const VALUES = {
  model: 'other-model',
  train_files: 'train.parquet',
  val_files: 'val.parquet',
  prompt_key: 'question',
  lr: 3e-7,
  grad_clip: 0.6,
  save_freq: 11,
  max_response_length: 700,
  group_size: 2,
  temperature: 0.65,
  epochs: 3,
  updates: 5,
  policy_loss: 'cispo',
  loss_agg_mode: 'seq-mean-token-mean',
  clip_ratio_low: 0.1,
  clip_ratio_high: 0.3,
  clip_ratio_c: 6,
  kl_coef: 0.07,
  entropy_coeff: 0.008,
  norm_adv_by_std_in_grpo: false,
  rollout_correction: 'token_mask',
  tis_imp_ratio_cap: 7,
  filter_groups: true,
  max_num_gen_batches: 9,
  reward_function: 'reward.py',
  overlong_enable: true,
  overlong_len: 70,
  overlong_penalty_factor: 0.4,
  replays: 4,
  sampler_temperature: 1.5,
  buffer_size: 13,
  dpo_beta: 0.45,
};

function leavesOf(config, prefix = '') {
  return Object.entries(config).flatMap(([key, value]) =>
    value?.constructor === Object ? leavesOf(value, `${prefix}${key}.`) : [[prefix + key, value]],
  );
}

/** A real config as Rollscope reads it, with a function that gives what some changes do to it. */
async function configured({ framework, parser: name, release, series = [], base = [] }) {
  const parser = await startParser(framework, name, release);
  onTestFinished(parser.close);
  return async (words = []) => {
    const config = await parser.parse([...base, ...words]);
    const before = Object.fromEntries(leavesOf(config));
    const trainer = FRAMEWORKS.find(({ id }) => id === framework).trainer({ series, config });
    async function effectOf(changes, offering = trainer, current = {}) {
      const offered = offering.argumentsFor(changes, current).words;
      const after = await parser.parse([...base, ...words, ...offered]);
      return Object.fromEntries(
        leavesOf(after).filter(([key, value]) => !isDeepStrictEqual(value, before[key])),
      );
    }
    return { trainer, effectOf };
  };
}

const ACTOR = 'actor_rollout_ref.actor';
const VERL = {
  model: 'actor_rollout_ref.model.path',
  train_files: 'data.train_files',
  val_files: 'data.val_files',
  prompt_key: 'data.prompt_key',
  lr: `${ACTOR}.optim.lr`,
  save_freq: 'trainer.save_freq',
  max_response_length: 'data.max_response_length',
  group_size: 'actor_rollout_ref.rollout.n',
  temperature: 'actor_rollout_ref.rollout.temperature',
  epochs: `${ACTOR}.ppo_epochs`,
  updates: `${ACTOR}.ppo_mini_batch_size`,
  policy_loss: `${ACTOR}.policy_loss.loss_mode`,
  loss_agg_mode: `${ACTOR}.loss_agg_mode`,
  clip_ratio_low: `${ACTOR}.clip_ratio_low`,
  clip_ratio_high: `${ACTOR}.clip_ratio_high`,
  clip_ratio_c: `${ACTOR}.clip_ratio_c`,
  kl_coef: { [`${ACTOR}.use_kl_loss`]: true, [`${ACTOR}.kl_loss_coef`]: 0.07 },
  entropy_coeff: `${ACTOR}.entropy_coeff`,
  norm_adv_by_std_in_grpo: 'algorithm.norm_adv_by_std_in_grpo',
};

/** The DAPO reward manager reads every one of these. The default length cap is 512. */
function overlongBuffer(manager, kwargs) {
  const buffer = (len, factor) => ({
    [manager]: 'dapo',
    [`${kwargs}.overlong_buffer_cfg.enable`]: true,
    [`${kwargs}.overlong_buffer_cfg.len`]: len,
    [`${kwargs}.overlong_buffer_cfg.penalty_factor`]: factor,
    [`${kwargs}.overlong_buffer_cfg.log`]: false,
    [`${kwargs}.max_resp_len`]: 512,
  });
  return {
    overlong_enable: buffer(103, 1),
    overlong_len: buffer(70, 1),
    overlong_penalty_factor: buffer(103, 0.4),
  };
}

const TRL = {
  model: 'model_name_or_path',
  lr: 'learning_rate',
  grad_clip: 'max_grad_norm',
  save_freq: 'save_steps',
};
const GRPO = {
  ...TRL,
  max_response_length: 'max_completion_length',
  group_size: 'num_generations',
  temperature: 'temperature',
  epochs: 'num_iterations',
  updates: 'num_iterations',
  policy_loss: { loss_type: 'cispo' },
  loss_agg_mode: { loss_type: 'grpo' },
  // While it is unset, the upper bound is epsilon, whose default is 0.2.
  clip_ratio_low: { epsilon: 0.1, epsilon_high: 0.2 },
  clip_ratio_high: 'epsilon_high',
  clip_ratio_c: 'delta',
  kl_coef: 'beta',
  norm_adv_by_std_in_grpo: { scale_rewards: 'none' },
};

const verl = { framework: 'verl', parser: 'ppo_trainer' };
const trl = {
  framework: 'trl',
  base: ['--output_dir', 'out', '--use_cpu', 'True', '--bf16', 'False'],
};
const grpo = { ...trl, parser: 'trl.GRPOConfig,trl.scripts.grpo.GRPOScriptArguments' };
const openRlhf = { framework: 'openrlhf', parser: 'train_ppo_ray' };
const openRlhfDpo = { framework: 'openrlhf', parser: 'train_dpo', series: ['reject_reward'] };

/** For each setting, `changed` has the one key that must take its value, or else all that must change. */
const TRAINERS = {
  'verl 0.9': {
    ...verl,
    changed: {
      ...VERL,
      // The config also has `actor.grad_clip`, which nothing reads.
      grad_clip: `${ACTOR}.optim.clip_grad`,
      rollout_correction: 'algorithm.rollout_correction.rollout_is',
      tis_imp_ratio_cap: {
        'algorithm.rollout_correction.rollout_is': 'token',
        'algorithm.rollout_correction.rollout_is_threshold': 7,
      },
      filter_groups: 'algorithm.filter_groups.enable',
      reward_function: 'reward.custom_reward_function.path',
      ...overlongBuffer('reward.reward_manager.name', 'reward.reward_kwargs'),
    },
  },
  'verl 0.6': {
    ...verl,
    release: 'verl==0.6.0',
    values: { rollout_correction: true },
    changed: {
      ...VERL,
      grad_clip: `${ACTOR}.grad_clip`,
      rollout_correction: 'algorithm.rollout_is',
      tis_imp_ratio_cap: {
        'algorithm.rollout_is': true,
        'algorithm.rollout_is_threshold': 7,
        'actor_rollout_ref.rollout.calculate_log_probs': true,
      },
      reward_function: 'custom_reward_function.path',
      ...overlongBuffer('reward_model.reward_manager', 'reward_model.reward_kwargs'),
    },
  },
  'TRL 1.20 GRPO': {
    ...grpo,
    changed: {
      ...GRPO,
      // TRL then gives the bound a default of its own.
      policy_loss: { loss_type: 'cispo', epsilon_high: 5 },
      entropy_coeff: 'entropy_coef',
      reward_function: { reward_funcs: ['reward.py'] },
      rollout_correction: 'vllm_importance_sampling_mode',
      tis_imp_ratio_cap: {
        vllm_importance_sampling_mode: 'token_truncate',
        vllm_importance_sampling_clip_max: 7,
      },
    },
  },
  'TRL 0.24 GRPO': {
    ...trl,
    parser: 'trl.GRPOConfig',
    release: 'trl==0.24.0',
    // Its script, which has this flag, does not import under this transformers.
    untried: 'reward_function',
    values: { rollout_correction: false },
    changed: {
      ...GRPO,
      rollout_correction: 'vllm_importance_sampling_correction',
      tis_imp_ratio_cap: 'vllm_importance_sampling_cap',
    },
  },
  'TRL 1.20 DPO': {
    ...trl,
    parser: 'trl.DPOConfig',
    series: ['rewards/margins'],
    changed: { ...TRL, dpo_beta: 'beta' },
  },
  'TRL 1.20 online DPO': {
    ...trl,
    parser: 'trl.experimental.online_dpo.OnlineDPOConfig',
    series: ['objective/kl', 'rewards/margins'],
    changed: {
      ...TRL,
      max_response_length: 'max_new_tokens',
      temperature: 'temperature',
      kl_coef: 'beta',
      dpo_beta: 'beta',
      reward_function: 'reward_model_path',
    },
  },
  'TRL 1.10 PPO': {
    ...trl,
    parser: 'trl.experimental.ppo.PPOConfig',
    release: 'trl==1.10.0',
    series: ['objective/kl'],
    changed: {
      ...TRL,
      max_response_length: 'response_length',
      temperature: 'temperature',
      epochs: 'num_ppo_epochs',
      updates: 'num_ppo_epochs',
      // Its one range is both bounds, so no argument moves either alone.
      clip_ratio_low: {},
      clip_ratio_high: {},
      kl_coef: 'kl_coef',
      reward_function: 'reward_model_path',
    },
  },
  'OpenRLHF 0.11 PPO': {
    ...openRlhf,
    release: 'openrlhf==0.11.2',
    base: '--critic.model_name_or_path c --reward.remote_url a.py --rollout.max_new_tokens 500'.split(
      ' ',
    ),
    changed: {
      model: 'actor.model_name_or_path',
      lr: 'actor.adam.lr',
      grad_clip: 'actor.max_norm',
      save_freq: 'ckpt.save_steps',
      // The prompt keeps its 1,548 tokens.
      max_response_length: { 'rollout.max_new_tokens': 700, 'data.max_len': 2248 },
      clip_ratio_low: { 'actor.eps_clip_low_high': [0.1, 0.2] },
      clip_ratio_high: { 'actor.eps_clip_low_high': [0.2, 0.3] },
      overlong_enable: {},
      overlong_len: 'reward.overlong_buffer_len',
      overlong_penalty_factor: 'reward.overlong_penalty_factor',
      group_size: 'rollout.n_samples_per_prompt',
      temperature: 'rollout.temperature',
      epochs: 'train.max_epochs',
      updates: 'train.max_epochs',
      kl_coef: 'algo.kl.init_coef',
      entropy_coeff: 'actor.entropy_coef',
      reward_function: { 'reward.remote_url': ['reward.py'] },
    },
  },
  'OpenRLHF 0.11 DPO': {
    ...openRlhfDpo,
    release: 'openrlhf==0.11.2',
    base: ['--ref.model_name_or_path', 'reference'],
    changed: {
      model: 'model.model_name_or_path',
      lr: 'adam.lr',
      grad_clip: 'max_norm',
      save_freq: 'ckpt.save_steps',
      epochs: 'train.max_epochs',
      dpo_beta: 'model.beta',
    },
  },
  'OpenRLHF 0.10.1 PPO': {
    ...openRlhf,
    release: 'openrlhf==0.10.1.post2',
    base: '--critic_pretrain c --remote_rm_url a.py --max_new_tokens 500'.split(' '),
    changed: {
      model: 'pretrain',
      lr: 'actor_learning_rate',
      grad_clip: 'max_norm',
      save_freq: 'save_steps',
      max_response_length: { max_new_tokens: 700, max_len: 2248 },
      clip_ratio_low: { eps_clip_low_high: [0.1, 0.2] },
      clip_ratio_high: { eps_clip_low_high: [0.2, 0.3] },
      overlong_enable: {},
      overlong_len: 'overlong_buffer_len',
      overlong_penalty_factor: 'overlong_penalty_factor',
      group_size: 'n_samples_per_prompt',
      temperature: 'temperature',
      epochs: 'max_epochs',
      updates: 'max_epochs',
      kl_coef: 'init_kl_coef',
      entropy_coeff: 'entropy_loss_coef',
      reward_function: { remote_rm_url: ['reward.py'] },
    },
  },
  'OpenRLHF 0.10.1 DPO': {
    ...openRlhfDpo,
    release: 'openrlhf==0.10.1.post2',
    base: ['--ref_pretrain', 'reference'],
    changed: {
      model: 'pretrain',
      lr: 'learning_rate',
      grad_clip: 'max_norm',
      save_freq: 'save_steps',
      epochs: 'max_epochs',
      dpo_beta: 'beta',
    },
  },
};

test.each(Object.keys(TRAINERS))(
  '%s: each argument changes its own setting, and no other',
  async (name) => {
    const { changed, values, untried } = TRAINERS[name];
    const { trainer, effectOf } = await (await configured(TRAINERS[name]))();
    const seen = {};
    const expected = {};
    for (const [setting, value] of Object.entries({ ...VALUES, ...values })) {
      if (trainer.setting(setting) && setting !== untried)
        seen[setting] = await effectOf({ [setting]: value });
      const keys = changed[setting];
      if (keys) expected[setting] = typeof keys === 'string' ? { [keys]: value } : keys;
    }
    expect(seen).toEqual(expected);
    expect(trainer.assumedVersion).toBeUndefined();
  },
);

/** What is offered on a run that another trainer wrote. */
const newest = (framework) =>
  FRAMEWORKS.find(({ id }) => id === framework).trainer({ series: [], config: {} });

test("verl: arguments that depend on the run's config", async () => {
  const startedWith = await configured(verl);
  const buffer = 'reward.reward_kwargs.overlong_buffer_cfg';
  const dapo = await startedWith([
    'reward.reward_manager.name=dapo',
    `+${buffer}={enable:true,len:100,penalty_factor:1.0,log:false}`,
    '+reward.reward_kwargs.max_resp_len=512',
    'algorithm.rollout_correction.rollout_is=token',
    'algorithm.use_kl_in_reward=true',
    'trainer.use_v1=false',
    `${ACTOR}.use_dynamic_bsz=true`,
    `${ACTOR}.ppo_max_token_len_per_gpu=1024`,
    'actor_rollout_ref.rollout.max_model_len=1024',
  ]);
  expect(dapo.trainer.setting('overlong_len').value).toBe(100);
  for (const [changes, effect] of [
    [{ overlong_len: 70 }, { [`${buffer}.len`]: 70 }],
    [{ overlong_enable: false }, { [`${buffer}.enable`]: false }],
    [{ tis_imp_ratio_cap: -1 }, { 'algorithm.rollout_correction.rollout_is': null }],
    [{ kl_coef: 0.07 }, { 'algorithm.kl_ctrl.kl_coef': 0.07 }],
    [{ max_num_gen_batches: 9 }, { 'algorithm.filter_groups.max_num_gen_batches': 9 }],
    [
      { max_response_length: 700 },
      {
        'data.max_response_length': 700,
        'reward.reward_kwargs.max_resp_len': 700,
        // With the default prompt of 512.
        'actor_rollout_ref.rollout.max_model_len': 1212,
        [`${ACTOR}.ppo_max_token_len_per_gpu`]: 1212,
      },
    ],
  ])
    expect(await dapo.effectOf(changes)).toEqual(effect);

  const plain = await startedWith();
  const current = { max_response_length: 512, overlong_len: 103, overlong_penalty_factor: 1 };
  expect(await plain.effectOf({ overlong_enable: true }, newest('verl'), current)).toEqual(
    TRAINERS['verl 0.9'].changed.overlong_enable,
  );
  expect(await plain.effectOf({ tis_imp_ratio_cap: 7 }, newest('verl'))).toEqual(
    TRAINERS['verl 0.9'].changed.tis_imp_ratio_cap,
  );
});

test("TRL: arguments that depend on the run's config", async () => {
  const startedWith = await configured(grpo);
  const cispo = await startedWith(['--loss_type', 'cispo', '--epsilon_high', '5']);
  expect(cispo.trainer.setting('clip_ratio_high').value).toBe(4);
  expect(await cispo.effectOf({ clip_ratio_high: 0.3 })).toEqual({ epsilon_high: 1.3 });
  expect(await cispo.effectOf({ loss_agg_mode: 'seq-mean-token-mean' })).toEqual({});

  // Its batch of 8 has no room for a group of 16.
  expect(cispo.trainer.argumentsFor({ group_size: 16 }, {}).lacking).toEqual(['group_size']);
  const adaptive = await startedWith(['--use_adaptive_entropy', 'True', '--entropy_coef', '0.01']);
  expect(await adaptive.effectOf({ entropy_coeff: 0 })).toEqual({
    entropy_coef: 0,
    use_adaptive_entropy: false,
  });

  const { effectOf } = await startedWith(['--loss_type', 'bnpo', '--epsilon_high', '0.28']);
  for (const [changes, effect] of [
    [{ clip_ratio_low: 0.1 }, { epsilon: 0.1 }],
    [{ loss_agg_mode: 'token-mean' }, { loss_type: 'dapo' }],
    [{ loss_agg_mode: 'seq-mean-token-sum-norm' }, { loss_type: 'dr_grpo' }],
    [{ tis_imp_ratio_cap: -1 }, { vllm_importance_sampling_correction: false }],
    [{ clip_ratio_c: Infinity }, { delta: Infinity }],
  ]) {
    expect(await effectOf(changes)).toEqual(effect);
    expect(await effectOf(changes, newest('trl'), { clip_ratio_high: 0.28 })).toEqual(effect);
  }
});
