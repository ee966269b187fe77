import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { aggLoss, computePolicyLossVanilla, DapoRewardManager, ragged } from '../../src';
import * as advantages from '../../src/rl/advantages';
import { aggregationFor } from '../../src/rl/aggregation';
import { adaptKlCoefficient, applyKlPenalty, klEstimator } from '../../src/rl/kl';
import { POLICY_LOSSES } from '../../src/rl/losses';
import { dpoLoss } from '../../src/rl/losses/dpo';
import { evaluatePolicyLoss, tokenLossBuffers } from '../../src/rl/losses/policy-loss';
import { valueLoss } from '../../src/rl/losses/value';
import { clipSettings } from '../../src/rl/losses/vanilla';
import { builtInScorer } from '../../src/rl/scorers';
import { scoreGsm8k } from '../../src/rl/scorers/gsm8k';
import { scoreMath } from '../../src/rl/scorers/math';
import { scoreMathDapo, scoreMathDapoStrictBox } from '../../src/rl/scorers/math-dapo';
import { softmax } from '../../src/rl/softmax';
import { logitGradient } from '../support/softmax-gradient';
import { maskedMean, maskedVariance, mean, sum, whiten } from '../../src/rl/statistics';
import {
  bothDenominators,
  filesRun,
  flat,
  layoutOf,
  NEWEST,
  vectorFile,
  vectorFolder,
  zerosLike,
} from './vectors';

/** What verl's formula gives once the masked entries are left out, worked here on the matrix. */
function ignoringMasked({ input }, perRow) {
  const { loss_mat, loss_mask } = input;
  const weights = loss_mask.map((row) => row.map((m) => m * perRow(sum(row), loss_mask)));
  const terms = weights.flatMap((row, i) => row.map((w, t) => (w ? w * loss_mat[i][t] : 0)));
  return { loss: sum(terms), grad_loss_mat: weights };
}

const maskedOut = (name) => ({
  [`${name}/seq-mean-token-sum`]: (v) => ignoringMasked(v, (_, m) => 1 / m.length),
  [`${name}/seq-mean-token-mean`]: (v) => ignoringMasked(v, (n, m) => 1 / (m.length * n)),
  [`${name}/seq-mean-token-sum-norm`]: (v, newest) =>
    ignoringMasked(v, (_, m) => 1 / (m[0].length * (newest ? m.length : 1))),
});

vectorFile('agg_loss.json', {
  ...bothDenominators((input, options) => {
    const result = aggLoss(ragged(input.loss_mat, input.loss_mask), input.loss_agg_mode, options);
    return { loss: result.loss, grad_loss_mat: result.gradient };
  }),
  departures: {
    'all_zero_mask_row/seq-mean-token-mean': NEWEST,
    'all_zero_mask/seq-mean-token-mean': ({ input }) => ({
      loss: 0,
      grad_loss_mat: zerosLike(input.loss_mat),
    }),
    ...maskedOut('nan_under_mask'),
    ...maskedOut('infinity_under_mask'),
  },
});

const policyBatch = (input) => ({
  ...layoutOf(input.response_mask),
  old_log_prob: flat(input.old_log_prob),
  log_prob: flat(input.log_prob),
  advantages: flat(input.advantages),
  rollout_log_probs: flat(input.rollout_log_probs),
});

const noPolicyLoss = ({ expected, input }) => ({
  ...expected,
  pg_loss: 0,
  grad_log_prob: zerosLike(input.log_prob),
});

vectorFile('policy_loss_vanilla.json', {
  ...bothDenominators((input, options) =>
    computePolicyLossVanilla(policyBatch(input), {
      ...input.config,
      ...options,
      loss_agg_mode: input.loss_agg_mode,
    }),
  ),
  departures: {
    'all_zero_mask_row/seq-mean-token-mean': NEWEST,
    'all_zero_mask/seq-mean-token-mean': noPolicyLoss,
  },
});

vectorFile('policy_loss_variants.json', {
  run(input) {
    const batch = policyBatch(input);
    // Ready-made weights u are the importance weights of a sampler whose log-probs are old − ln u.
    const weights = flat(input.rollout_is_weights);
    batch.rollout_log_probs = weights?.map((u, t) => batch.old_log_prob[t] - Math.log(u));
    const settings = clipSettings({ ...input.config, tis_imp_ratio_cap: Infinity });
    const mode = input.fn === 'gspo' ? 'seq-mean-token-mean' : input.loss_agg_mode;
    const aggregation = aggregationFor(batch, mode, { denominators: 'verl-2026' });
    const out = tokenLossBuffers(batch.log_prob.length);
    const summary = evaluatePolicyLoss(
      POLICY_LOSSES.get(input.fn),
      batch,
      settings,
      aggregation,
      out,
    );
    return { ...summary, grad_log_prob: out.derivative };
  },
  departures: { 'gspo/all_zero_mask': noPolicyLoss, 'cispo/all_zero_mask': noPolicyLoss },
});

/** Neither `#### ` nor a box occurs in these two cases, so the scorer gives 0. */
const scoredZero = ({ input }) => ({
  reward_tensor: zerosLike(input.responses),
  reward_extra_info: { acc: [0] },
});

vectorFile('dapo_reward_manager.json', {
  run(input) {
    const { vocab, special_ids, eos_token } = input.tokenizer;
    const scorer_calls = [];
    const manager = new DapoRewardManager({
      tokenizer: {
        eos_token,
        decode: (ids) => ids.map((id) => (special_ids.includes(id) ? '' : vocab[id])).join(''),
      },
      compute_score(call) {
        scorer_calls.push(call);
        return input.scores ? input.scores[scorer_calls.length - 1] : builtInScorer(call);
      },
      max_resp_len: input.max_resp_len,
      overlong_buffer: input.overlong_buffer,
    });
    const mask = input.attention_mask.map((row) => row.slice(input.prompts[0].length));
    const result = manager.compute({
      responses: ragged(input.responses, mask),
      data_source: input.data_source,
      ground_truth: input.ground_truth,
      rm_scores: flat(input.rm_scores),
      reward_extra_info: Object.fromEntries(
        (input.reward_extra_keys ?? []).map((key) => [key, input.extra_columns[key]]),
      ),
    });
    return { ...result, scorer_calls };
  },
  departures: {
    buffer_len_zero: NEWEST,
    'max_len_missing/overlong_off': NEWEST,
    overlong_config_null: NEWEST,
    'builtin_scorers/short_name_gsm8k': scoredZero,
    'builtin_scorers/short_name_math': scoredZero,
  },
});

vectorFile('answer_scoring.json', {
  run: ({ solution_str: text, ground_truth: truth }) => ({
    gsm8k_strict: scoreGsm8k(text, truth, 'strict'),
    gsm8k_flexible: scoreGsm8k(text, truth, 'flexible'),
    math_dapo: scoreMathDapo(text, truth),
    math_dapo_strict_box: scoreMathDapoStrictBox(text, truth),
    math: scoreMath(text, truth),
  }),
});

vectorFile('advantages.json', {
  run(input) {
    const layout = layoutOf(input.response_mask);
    const rewards = { ...layout, values: flat(input.token_level_rewards) };
    const maskedWhiten = (values) =>
      whiten({ ...layout, values }).map((a, t) => a * layout.mask[t]);
    const grouped = (estimator) =>
      advantages.spreadOverTokens(
        advantages.groupAdvantages(input.token_level_rewards.map(sum), input.index, estimator),
        layout,
      );
    const outcome = (values) => ({ advantages: values, returns: values });
    switch (input.fn) {
      case 'masked_whiten': {
        const x = { ...layout, values: flat(input.values) };
        return { mean: maskedMean(x), variance: maskedVariance(x), whitened: whiten(x) };
      }
      case 'gae': {
        const { gamma, lam } = input;
        const raw = advantages.generalisedAdvantages(rewards, flat(input.values), gamma, lam);
        if (!input.whiten) return raw;
        return { ...raw, advantages: whiten({ ...layout, values: raw.advantages }) };
      }
      case 'reinforce_plus_plus': {
        const returns = advantages.discountedReturns(rewards, input.gamma);
        return { returns, advantages: maskedWhiten(returns) };
      }
      case 'grpo':
        return outcome(
          grouped(
            input.norm_adv_by_std ? advantages.standardised(input.epsilon) : advantages.centred,
          ),
        );
      case 'rloo':
        return outcome(grouped(advantages.leaveOneOut));
      case 'reinforce_plus_plus_baseline':
        return outcome(maskedWhiten(grouped(advantages.centred)));
    }
  },
  departures: {
    'reinforce_plus_plus/multi_turn': NEWEST,
    'reinforce_plus_plus/reward_under_mask': NEWEST,
  },
});

function runEntropy(input, options) {
  const labels = input.labels.flat();
  const distributions = input.logits.flat().map((logits) => softmax(logits));
  const values = Float64Array.from(distributions, (d) => d.entropy);
  const entropies = { ...layoutOf(input.response_mask), values };
  const { loss, gradient } = aggLoss(entropies, input.loss_agg_mode, options);
  return {
    token_entropy: values,
    token_log_prob: Float64Array.from(distributions, (d, t) => d.logProbs[labels[t]]),
    entropy_loss: loss,
    grad_logits: flat(distributions.map((d, t) => logitGradient(d, labels[t], 0, gradient[t]))),
  };
}

vectorFile('entropy.json', {
  ...bothDenominators(runEntropy),
  departures: {
    'all_zero_mask_row/seq-mean-token-mean': NEWEST,
    // The limit, reached with a logit that is merely very low.
    minus_infinity_logit({ input, expected }) {
      const logits = input.logits.map((row) => row.map((z) => z.map((x) => Math.max(x, -200))));
      const limit = runEntropy({ ...input, logits }, {});
      return {
        token_log_prob: expected.token_log_prob,
        token_entropy: [...limit.token_entropy],
        entropy_loss: limit.entropy_loss,
        grad_logits: [...limit.grad_logits],
      };
    },
  },
});

vectorFile('value_loss.json', {
  ...bothDenominators((input, options) => {
    const layout = layoutOf(input.response_mask);
    const [vpreds, values, returns] = [input.vpreds, input.values, input.returns].map(flat);
    const aggregation = aggregationFor(layout, input.loss_agg_mode, options);
    return valueLoss({ ...layout, vpreds, values, returns }, input.cliprange_value, aggregation);
  }),
  departures: {
    'all_zero_mask_row/seq-mean-token-mean': NEWEST,
    'all_zero_mask/seq-mean-token-mean': ({ input }) => ({
      vf_loss: 0,
      vf_clipfrac: 0,
      grad_vpreds: zerosLike(input.vpreds),
    }),
  },
});

vectorFile('kl_penalty.json', {
  run(input) {
    if (input.fn === 'adaptive_controller') {
      let coefficient = input.init_kl_coef;
      const next = (u) => adaptKlCoefficient(coefficient, u.current_kl, u.n_steps, input);
      return { values: input.updates.map((update) => (coefficient = next(update))) };
    }
    const reference = flat(input.ref_log_prob);
    const differences = Array.from(flat(input.log_prob), (logProb, t) => logProb - reference[t]);
    const estimates = differences.map(klEstimator(input.kind));
    const kl = Float64Array.from(estimates, ([value]) => value);
    if (input.fn === 'kl_penalty') {
      return { kl, grad_log_prob: Float64Array.from(estimates, ([, derivative]) => derivative) };
    }
    const scores = ragged(input.token_level_scores, input.response_mask);
    const { rewards, meanKl } = applyKlPenalty(scores, kl, input.init_kl_coef);
    const rows = input.response_mask.length;
    return {
      token_level_rewards: rewards,
      current_kl: meanKl,
      next_kl_coef: adaptKlCoefficient(input.init_kl_coef, meanKl, rows, input),
    };
  },
  departures: { 'straight_through/k1+': NEWEST, 'straight_through/k3+': NEWEST },
});

function dpoPairs(input, logProbs, lengths) {
  const n = input.ref_chosen_logps.length;
  const references = [...input.ref_chosen_logps, ...input.ref_rejected_logps];
  const side = (row) => ({
    logProb: logProbs[row],
    refLogProb: references[row],
    length: lengths[row],
  });
  const settings = { label_smoothing: 0, reference_free: false, ...input };
  const pairs = Array.from({ length: n }, (_, i) => dpoLoss(side(i), side(n + i), settings));
  const column = (key) => pairs.map((pair) => pair[key]);
  const margins = pairs.map((pair) => pair.chosenReward - pair.rejectedReward);
  return {
    losses: column('loss'),
    loss: mean(column('loss')),
    chosen_rewards: column('chosenReward'),
    rejected_rewards: column('rejectedReward'),
    mean_chosen_reward: mean(column('chosenReward')),
    mean_rejected_reward: mean(column('rejectedReward')),
    reward_accuracy: mean(margins.map((margin) => Number(margin > 0))),
    reward_margin: mean(margins),
    grad_chosen_logps: column('chosenDerivative').map((d) => d / n),
    grad_rejected_logps: column('rejectedDerivative').map((d) => d / n),
  };
}

vectorFile('dpo_loss.json', {
  run(input) {
    if (input.fn === 'dpo_loss') {
      const logProbs = [...input.chosen_logps, ...input.rejected_logps];
      return dpoPairs(input, logProbs, Array(logProbs.length).fill(1));
    }
    // Position t predicts token t + 1, and the last position predicts nothing.
    const rows = input.logits.map((row, i) =>
      row.map((logits, t) => ({
        distribution: softmax(logits),
        token: input.input_ids[i][t + 1] ?? 0,
        mask: input.completion_mask[i][t + 1] ?? 0,
      })),
    );
    const logProbs = rows.map((row) =>
      sum(row.map((p) => p.mask * p.distribution.logProbs[p.token])),
    );
    const lengths = rows.map((row) => sum(row.map((p) => p.mask)));
    const result = dpoPairs(input, logProbs, lengths);
    const slopes = [...result.grad_chosen_logps, ...result.grad_rejected_logps];
    const gradients = rows.flatMap((row, i) =>
      row.map((p) => logitGradient(p.distribution, p.token, p.mask * slopes[i], 0)),
    );
    return { ...result, grad_logits: flat(gradients) };
  },
});

it('runs every vector file in the folder', () => {
  const present = readdirSync(vectorFolder).filter((name) => name.endsWith('.json'));
  expect(filesRun.toSorted()).toEqual(present.toSorted());
});
