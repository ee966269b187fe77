// A run's series by concept, and the judgements that several rules share.
import { trainerOf } from '../../frameworks';
import type { SettingName } from '../../frameworks/framework';
import { meaningsIn } from '../../frameworks/meanings';
import type { ConceptId } from '../../run/concepts';
import type { Series } from '../../run/metrics';
import type { Run } from '../../run/run';
import { ENOUGH, Trend } from './trend';

/** As a share of the highest reward that a rollout can get. */
const SOLVED = 0.75;

export class Trends {
  private readonly known = new Map<ConceptId, Trend[]>();

  constructor(private readonly run: Run) {}

  get lastStep(): number {
    return this.run.metrics.times.step.at(-1) ?? 0;
  }

  /** The raw series, including non-finite values. */
  logged(concept: ConceptId): (Series & { name: string })[] {
    return [...meaningsIn(this.run)].flatMap(([name, meaning]) => {
      const series = meaning.concept === concept ? this.run.metrics.series.get(name) : undefined;
      return series ? { name, ...series } : [];
    });
  }

  /** One trend for each dataset or reward function. */
  all(...concepts: ConceptId[]): Trend[] {
    return concepts.flatMap((concept) => {
      const trends =
        this.known.get(concept) ??
        this.logged(concept)
          .map((series) => new Trend(series.name, series))
          .filter(({ length }) => length > 0);
      this.known.set(concept, trends);
      return trends;
    });
  }

  /** The first of these concepts that has enough points for a verdict. */
  get(...concepts: ConceptId[]): Trend | undefined {
    return this.all(...concepts).find(({ length }) => length >= ENOUGH);
  }

  /** Undefined if the run's trainer has no such setting, or did not log it. */
  setting(name: SettingName): unknown {
    return trainerOf(this.run).setting(name)?.value;
  }

  get reward(): Trend | undefined {
    return this.get('reward', 'reward-after-kl');
  }

  get heldOut(): Trend[] {
    return this.all('held-out-accuracy', 'held-out-reward').filter(({ length }) => length >= 2);
  }

  /** The reward parts whose names suggest that they reward a correct answer. */
  get correctnessParts(): Trend[] {
    return this.all('reward-part').filter(({ name }) => /(?<!in)(accura|correct)/i.test(name));
  }

  /** Whether the reward, or a held-out metric, ends clearly above its start. */
  get hasGained(): boolean {
    return [this.reward ?? [], this.heldOut]
      .flat()
      .some((trend) => trend.exceeds(trend.end, trend.start));
  }

  /** Whether the reward is still rising in the second half of the run. */
  get isGaining(): boolean {
    const { reward } = this;
    return (
      reward?.exceeds(
        reward.end,
        reward.stretch(Math.max((reward.length >> 1) - reward.width, 0), reward.width),
      ) ?? false
    );
  }

  /** Whether groups lately have equal rewards, so that there is no loss and nothing to clip. */
  get hasNoSignal(): boolean {
    return (
      (this.get('equal-rewards')?.end.mean ?? 0) > 0.9 ||
      this.get('advantage-max')?.end.values.includes(0) === true
    );
  }

  /** Whether nearly every rollout gets the max reward. Equal rewards and zero gradient are then not a problem. */
  get isSolved(): boolean {
    const { reward } = this;
    const accuracy = this.get('accuracy');
    if (accuracy) return accuracy.end.mean >= SOLVED;
    if (!reward || this.correctnessParts.some(({ end }) => end.mean <= 0)) return false;
    const highest = (trend: Trend): number => trend.value.reduce((a, b) => Math.max(a, b));
    const best = this.get('reward-max');
    // If the reward never varied, its maximum is unknown. A constant reward of 1 is assumed to be the maximum.
    const hasRange = best
      ? this.all('reward-min').some(({ value }) => value.some((low) => low < highest(best)))
      : this.hasGained;
    const top = highest(best ?? reward);
    return (
      top > 0 &&
      (hasRange || top === 1) &&
      reward.end.mean >= SOLVED * top &&
      (top >= 1 || this.hasGained)
    );
  }
}
