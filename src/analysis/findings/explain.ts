// Adds detail to a finding from its rollouts. Reading rollouts is slow, so this runs only when the finding is shown.
import { TRAIN_SPLIT, type Run } from '../../run/run';
import { formatShare } from '../../shared/format';
import { grownPhrases } from '../rollouts/phrases';
import type { Finding } from './finding';

const PHRASES_NAMED = 3;
/** A smaller rise in a phrase's frequency is normal drift in wording. */
const NOTABLE_GROWTH = 0.2;

async function whatGrew(run: Run, { evidence: { growth } }: Finding): Promise<string | undefined> {
  const phrases = growth ? (await grownPhrases(run, ...growth)).phrases : [];
  const named = phrases
    .filter(({ before, after }) => after - before >= NOTABLE_GROWTH)
    .slice(0, PHRASES_NAMED);
  const list = named.map(
    ({ phrase, before, after }) =>
      `"${phrase}" (${formatShare(before, 2)} to ${formatShare(after, 2)} of responses)`,
  );
  return list.length > 0
    ? `The phrases that grew most in frequency: ${list.join(', ')}.`
    : undefined;
}

/** When a reward function rejects correct answers, often only the answer format is wrong. */
async function truthInWrongAnswers(
  run: Run,
  { id, last_step }: Finding,
): Promise<string | undefined> {
  const number =
    id === 'reward-stuck'
      ? run
          .rolloutSteps()
          .get(TRAIN_SPLIT)
          ?.findLast((step) => step <= last_step)
      : undefined;
  const step = number === undefined ? undefined : await run.readStep(number, TRAIN_SPLIT);
  if (!step) return undefined;
  const holding = step.rollouts.filter(({ index }) => {
    const { response = '', ground_truth: truth } = step.text(index);
    const last = response.match(/-?\d+(\.\d+)?/g)?.at(-1);
    return (typeof truth === 'string' || typeof truth === 'number') && last === String(truth);
  });
  const share = holding.length / step.rollouts.length;
  return share >= 0.1
    ? `At step ${step.step}, in ${formatShare(share, 2)} of the responses the last number equals the ground truth.`
    : undefined;
}

/** Returns the finding with a longer message, if its rollouts add anything. Unreadable rollouts are ignored. */
export async function explain(run: Run, finding: Finding): Promise<Finding> {
  const more = await Promise.all(
    [whatGrew, truthInWrongAnswers].map((look) => look(run, finding).catch(() => undefined)),
  );
  return { ...finding, message: [finding.message, ...more].filter(Boolean).join(' ') };
}
