// What-if's changes, as each trainer's command line would take them.
import {
  frameworkOf,
  FRAMEWORKS,
  newestTrainer,
  OWN_FRAMEWORK,
  trainerOf,
  versionNoteOf,
} from '../../frameworks';
import type { SettingValues } from '../../frameworks/framework';
import type { Run } from '../../run/run';
import type { Step } from '../../run/step';
import type { Changes } from './changes';

export interface OfferedArguments {
  /** The framework that the arguments are for. Undefined for Rollscope's own trainer. */
  readonly framework: string | undefined;
  /** Empty if the framework supports none of the changes. */
  readonly text: string;
  /** What the user should know before pasting the arguments. */
  readonly notes: readonly string[];
}

/** `settings` are what the step was trained with. */
export function offeredArguments(
  run: Run,
  step: Step,
  settings: Changes,
  changes: Changes,
): OfferedArguments[] {
  const current: SettingValues = {
    ...settings,
    policy_loss: step.microBatches.at(-1)?.loss,
    max_response_length: step.limits.cap,
  };
  const own = frameworkOf(run);
  const offering = FRAMEWORKS.filter(({ offersArguments }) => offersArguments);
  return [...(own === OWN_FRAMEWORK ? [own] : []), ...offering].map((framework) => {
    const trainer = framework === own ? trainerOf(run) : newestTrainer(framework);
    const { words, lacking } = trainer.argumentsFor(changes, current);
    const version =
      framework === own
        ? versionNoteOf(trainer)
        : trainer.assumedVersion &&
          `These arguments are for ${framework.label} ${trainer.assumedVersion}.`;
    return {
      framework: framework === OWN_FRAMEWORK ? undefined : framework.label,
      text: words.join(' '),
      notes: [
        ...(lacking.length > 0
          ? [`${framework.label} has no argument for ${lacking.join(' or ')}.`]
          : []),
        ...(version !== undefined && words.length > 0 ? [version] : []),
      ],
    };
  });
}
