import type { VNode } from 'preact';
import type { Curve } from '../../src/protocol';

interface SparklineProps {
  readonly curve: Curve | undefined;
  /** The steps at the left and right edges. */
  readonly range: readonly [number, number];
  readonly cursor?: number | undefined;
}

export function Sparkline({ curve, range: [from, to], cursor }: SparklineProps): VNode {
  const points = Array.from(curve?.step ?? [], (step, i) => ({
    step,
    value: curve?.value[i] ?? NaN,
  }));
  const finite = points.filter(({ value }) => Number.isFinite(value));
  const low = Math.min(...finite.map(({ value }) => value));
  const high = Math.max(...finite.map(({ value }) => value));
  const x = (step: number): number => (100 * (step - from)) / Math.max(to - from, 1);
  const y = (value: number): number => (high > low ? 95 - (90 * (value - low)) / (high - low) : 50);
  const rule = (step: number): string => `M${x(step)},0V100`;

  const line = finite.map(({ step, value }) => `${x(step)},${y(value)}`).join('L');
  const broken = points.filter(({ value }) => !Number.isFinite(value));
  return (
    <svg class="sparkline" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
      {finite.length > 0 && (
        <>
          <path class="area" d={`M${line}V100H${x(finite[0].step)}Z`} />
          <path d={`M${line}h0`} />
        </>
      )}
      <path class="broken" d={broken.map(({ step }) => rule(step)).join('')} />
      {cursor !== undefined && <path class="cursor" d={rule(cursor)} />}
    </svg>
  );
}
