import type { Unit } from '../src/protocol';
import { formatNumber, formatShare } from '../src/shared/format';

const SUFFIXES: Readonly<Record<Unit, string>> = {
  share: '',
  tokens: ' tokens',
  characters: ' characters',
  nats: ' nats',
  rounds: '',
  seconds: ' s',
};

/** A number alone, as on an axis. A share is a percentage. */
export function formatTick(value: number, unit: Unit | undefined, digits = 4): string {
  return unit === 'share' ? formatShare(value, digits) : formatNumber(value, digits);
}

export function formatReading(value: number, unit: Unit | undefined): string {
  if (unit === 'share') return formatShare(value);
  return formatNumber(value) + (unit && Number.isFinite(value) ? SUFFIXES[unit] : '');
}
