import { openRun } from '../logs/open';
import { stringifyJson } from '../platform/json';
import { exportRun, type ExportRequest } from '../service/export';
import { formatCount } from '../shared/format';
import { printable, printError, write, type OutputOptions } from './output';

type ExportOptions = Omit<ExportRequest, 'replace'> & OutputOptions & { readonly force?: boolean };

export async function exportCommand(
  path: string,
  { to, data, force, json }: ExportOptions,
): Promise<void> {
  const result = await exportRun(await openRun(path), { to, data, replace: force });
  result.notices.forEach(printError);
  const summary = `Wrote ${formatCount(result.rows, 'row')} of ${result.data} to ${printable(result.file)}`;
  await write(`${json ? stringifyJson(result) : summary}\n`);
}
