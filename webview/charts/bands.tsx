import type { VNode } from 'preact';
import type { Band, BandSet, SeriesInfo, Unit } from '../../src/protocol';
import { Select, type Choice } from '../controls/toolkit';
import { keep } from '../kept';
import { formatTick } from '../units';

const bandSet = keep<BandSet | 'none'>('bandSet', 'targets');

const CHOICES: readonly Choice<BandSet>[] = [
  {
    value: 'targets',
    label: 'Target bands',
    title: "The targets and limits in this run's config.",
  },
  {
    value: 'language-model',
    label: 'Language-model bands',
    title: 'Healthy runs of large models clip 0.1 to 0.4% of tokens.',
  },
  {
    value: 'classic-control',
    label: 'Classic-control bands',
    title:
      'The recommended ranges for small control tasks. Healthy language-model runs are often outside these ranges.',
  },
];

export const bandOf = ({ bands }: SeriesInfo): Band | undefined =>
  bandSet.value === 'none' ? undefined : bands?.[bandSet.value];

export function describeBand({ low, high }: Band, unit: Unit | undefined): string {
  const [from, to] = [low, high].map((end) =>
    end === undefined ? undefined : formatTick(end, unit),
  );
  return from && to ? `band ${from} to ${to}` : `band ${to ? `up to ${to}` : `from ${from ?? ''}`}`;
}

/** Offers the sets that some series has. */
export function BandSelect({ series }: { readonly series: readonly SeriesInfo[] }): VNode | null {
  const offered = CHOICES.filter(({ value }) => series.some(({ bands }) => bands?.[value]));
  if (offered.length === 0) return null;
  const value = offered.find((choice) => choice.value === bandSet.value)?.value ?? 'none';
  return (
    <Select<BandSet | 'none'>
      label="Bands"
      choices={[...offered, { value: 'none', label: 'No bands' }]}
      value={value}
      onChange={(chosen) => (bandSet.value = chosen)}
    />
  );
}
