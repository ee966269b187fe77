import type { Rescoring } from '../protocol';
import { formatCount } from '../shared/format';

/** What a re-scoring found, a sentence each. */
export function describeRescoring({
  reproduced,
  compared_with,
  changed,
  rollouts,
  flipped,
  disagreeing,
  groups_gained,
  groups_lost,
  missing,
  unjoined,
  notices,
}: Rescoring): string[] {
  const what = compared_with === 'score' ? 'logged scores' : `logged values of ${compared_with}`;
  return [
    reproduced
      ? `The function reproduces the ${what}.`
      : `The function changes ${changed} of ${rollouts} ${what}.`,
    !reproduced &&
      `${formatCount(flipped, 'advantage')} flipped sign. ${formatCount(groups_gained, 'group')} gained a learning signal, and ${groups_lost} lost the signal.`,
    disagreeing > 0 &&
      `The advantages shown are estimates: for ${formatCount(disagreeing, 'rollout')} the logged advantage has the opposite sign. The run weighted its rewards differently, or did not use GRPO.`,
    missing.length > 0 &&
      `The function takes ${missing.join(' and ')}, which the log lacks. Join a dataset that has ${missing.length > 1 ? 'them' : 'it'}.`,
    Boolean(unjoined) &&
      `${unjoined ?? 0} of ${rollouts} rollouts have a prompt that is not in the dataset, or is there with several answers.`,
    ...notices,
  ].filter((line) => line !== false);
}
