import { mean } from '../../rl/statistics';
import type { Method, Setting } from '../method';
import { parseDemonstrations } from './examples';
import { offline } from './offline';
import { makeDemonstrations } from './synthetic';

/** Supervised fine-tuning: the mean over the responses' tokens of −log p. */
export function sft(setting: Setting): Promise<Method> {
  return offline(setting, {
    examples: 'demonstrations',
    parse: parseDemonstrations,
    synthesise: makeDemonstrations,
    weightOf: ({ responses }) => responses[0].ids.length,
    assess: (_, outputs) =>
      outputs.map(([{ logProb, entropy }]) => ({
        measurements: [{ signals: { old_log_prob: logProb, entropy } }],
        derivatives: [{ logProb: Array.from(logProb, () => -1 / logProb.length) }],
        metrics: { loss: -mean(logProb), entropy: mean(entropy) },
      })),
  });
}
