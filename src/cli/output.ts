import { printable } from '../shared/printable';

export { printable };

export interface OutputOptions {
  readonly json?: boolean;
}

/** Waits for a slow reader. Returns false once the reader has gone. */
export function write(text: string): Promise<boolean> {
  return new Promise((resolve) => {
    process.stdout.write(text, (error) => {
      resolve(!error);
    });
  });
}

export function printError(message: string): void {
  process.stderr.write(`rollscope: ${printable(message)}\n`);
}

/** Lines whose columns line up. The first column is set left, and the rest right. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths = rows[0].map((_, i) =>
    rows.reduce((most, row) => Math.max(most, row[i].length), 0),
  );
  const line = (row: readonly string[]): string =>
    row.map((cell, i) => (i === 0 ? cell.padEnd(widths[i]) : cell.padStart(widths[i]))).join('  ');
  return rows.map((row) => `${line(row)}\n`).join('');
}

/** On standard error, so that standard output holds only the result. */
export const say = (text: string): boolean => process.stderr.write(`${printable(text)}\n`);
