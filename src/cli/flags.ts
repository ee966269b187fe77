import { InvalidArgumentError, Option } from 'commander';

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function decimal(text: string): number {
  if (text.trim() === '' || !Number.isFinite(Number(text)))
    throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

export const repeated = (text: string, earlier: string[] | undefined): string[] => [
  ...(earlier ?? []),
  text,
];

export const json = (): Option => new Option('--json', 'print one JSON document');
