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
    reproduced ? `It reproduces the ${what}.` : `It changes ${changed} of ${rollouts} ${what}.`,
    !reproduced &&
      `${formatCount(flipped, 'advantage')} flipped sign. ${formatCount(groups_gained, 'group')} gained a signal, and ${groups_lost} lost theirs.`,
    disagreeing > 0 &&
      `The advantages shown are estimates: for ${formatCount(disagreeing, 'rollout')} the log's own has the other sign. The run weighted its rewards otherwise, or did not use GRPO.`,
    missing.length > 0 &&
      `It takes ${missing.join(' and ')}, which the log lacks. Join a dataset that has ${missing.length > 1 ? 'them' : 'it'}.`,
    Boolean(unjoined) &&
      `${unjoined ?? 0} of ${rollouts} rollouts have a prompt that is not in the dataset, or is there with several answers.`,
    ...notices,
  ].filter((line) => line !== false);
}
