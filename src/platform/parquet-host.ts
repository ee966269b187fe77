// The process that decodes Parquet. See parquet.ts.

import {
  asyncBufferFromFile,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { describeError } from './errors';
import type { ParquetReply, ParquetRequest, ParquetTable } from './parquet';
import { endWithParent } from './process-group';

async function read({
  path,
  start = 0,
  end = Infinity,
  columns,
}: ParquetRequest): Promise<ParquetTable> {
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file);
  const names = parquetSchema(metadata).children.map(({ element }) => element.name);
  const count = Number(metadata.num_rows);
  if (count !== metadata.row_groups.reduce((total, group) => total + Number(group.num_rows), 0))
    throw new Error('its row groups do not add up');
  const range = { rowStart: start, rowEnd: Math.min(end, count) };
  const rows =
    range.rowEnd > start
      ? await parquetReadObjects({ file, metadata, compressors, columns, ...range })
      : [];
  return { names, count, rows };
}

const reply = (message: ParquetReply): void => void process.send?.(message);

endWithParent();
process.on('message', (request: ParquetRequest) => {
  read(request).then(
    (table) => reply({ table }),
    (error: unknown) => reply({ error: describeError(error) }),
  );
});
// When one column fails, hyparquet leaves the others' failures unhandled.
process.on('unhandledRejection', () => undefined);
// Ctrl+C reaches this process too, and is its parent's to act on.
process.on('SIGINT', () => undefined);
