import { openRun, withSettledStatus } from '../logs/open';
import { stringifyJson } from '../platform/json';
import { metricsDocument } from '../service/documents';
import { formatCount, formatNumber } from '../shared/format';
import { printable, printError, table, write, type OutputOptions } from './output';

export async function metricsCommand(path: string, { json }: OutputOptions): Promise<void> {
  const run = await withSettledStatus(await openRun(path));
  await run.deriveCurves?.(Infinity);
  run.info.notices.forEach(printError);
  if (json) {
    await write(`${stringifyJson(metricsDocument(run))}\n`);
    return;
  }

  const { name, format, status, error } = run.info;
  const steps = run.metrics.times.step;
  const span = steps.length > 0 ? `steps ${steps[0]} to ${steps[steps.length - 1]}` : 'no steps';
  await write(
    `${printable(name)}: ${status === 'unknown' ? format : status}, ${span}, ${formatCount(run.metrics.records, 'record')} of curves\n`,
  );
  if (error) await write(`${printable(error)}\n`);
  const rows = [...run.metrics.series]
    .sort(([a], [b]) => a.localeCompare(b, 'en'))
    .map(([series, { value }]) => {
      const [lowest, highest] = [Math.min, Math.max].map((pick) =>
        value.reduce((a, b) => pick(a, b)),
      );
      const summary = [value[0], value[value.length - 1], lowest, highest];
      return [printable(series), String(value.length), ...summary.map((x) => formatNumber(x, 4))];
    });
  if (rows.length > 0)
    await write(`\n${table([['series', 'points', 'first', 'last', 'min', 'max'], ...rows])}`);
}
