import fc from 'fast-check';
import {
  appendFileSync,
  closeSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openRun } from '../../src/logs/open';
import { metricsDocument } from '../../src/service/documents';
import { put } from '../support/files';
import { SAMPLE_LOGS } from '../support/log-samples';
import { jsonLines, range, verlFileLines, verlLines } from '../support/logs';
import { fileOf, folderOf } from '../support/reading';

/** A last line with no ending is read once the file has been quiet for one look. */
async function settle(run) {
  await run.refresh();
  await run.refresh();
}

test.each([
  ...SAMPLE_LOGS,
  {
    name: 'CSV in UTF-16',
    bytes: Buffer.from('\ufeffloss,step\r\n0.125,1\r\n0.0625,12\r\n0.03125,123\r\n', 'utf16le'),
  },
])('$name, written in any pieces, ends as it reads when whole', async ({ bytes, file }) => {
  const readingOf = async (run) => {
    await run.deriveCurves(Infinity);
    return { ...metricsDocument(run), notices: run.info.notices.length, steps: run.rolloutSteps() };
  };
  const whole = await readingOf(await openRun(fileOf(bytes, file)));
  const cuts = fc.uniqueArray(fc.nat(bytes.length), { maxLength: 8 });
  const property = fc.asyncProperty(cuts, fc.boolean(), async (places, pauses) => {
    const path = fileOf('', file);
    let run;
    for (const end of [...places.sort((a, b) => a - b), bytes.length]) {
      appendFileSync(path, bytes.subarray(statSync(path).size, end));
      // Its first bytes are not yet a log.
      run ??= await openRun(path).catch(() => undefined);
      if (run) await (pauses ? settle(run) : run.refresh());
    }
    await settle(run);
    expect(await readingOf(run)).toEqual(whole);
  });
  await fc.assert(property, { seed: 1, numRuns: 20, unbiased: true });
});

test('only the new bytes are read', async () => {
  const path = fileOf(verlLines(1, 15));
  const run = await openRun(path);
  const before = [...run.metrics.series.get('actor/entropy').value];
  // A change in the middle would show if that part were read again.
  const file = openSync(path, 'r+');
  writeSync(file, 'x'.repeat(400), 1000);
  closeSync(file);
  appendFileSync(path, verlLines(16, 16));
  await run.refresh();
  expect(run.metrics.series.get('actor/entropy').value).toEqual([...before, expect.any(Number)]);
});

test('a file that a restart empties, or that is replaced, is read afresh', async () => {
  const path = fileOf(verlFileLines(1, 9));
  const run = await openRun(path);
  truncateSync(path, 0);
  await run.refresh();
  expect(run.metrics.records).toBe(0);
  appendFileSync(path, verlFileLines(6, 7, 1));
  await run.refresh();
  expect(run.metrics.times.step).toEqual([6, 7]);
  renameSync(put(`${path}.new`, verlLines(11, 20)), path);
  await run.refresh();
  expect([run.info.format, run.metrics.times.step]).toEqual(['verl-console', range(11, 20)]);
  rmSync(path);
  await expect(run.refresh()).rejects.toThrow(`${path}: no such file`);
});

test('the age is that of the last record, not of the last output', async () => {
  const path = fileOf(verlLines(1, 2));
  utimesSync(path, 1000, 1000);
  const run = await openRun(path);
  appendFileSync(path, 'a warning\n');
  await run.refresh();
  expect(run.info).toMatchObject({ lastRecordTime: 1000, growing: false });
  appendFileSync(path, verlLines(3, 3));
  await run.refresh();
  expect(run.info).toMatchObject({ lastRecordTime: statSync(path).mtimeMs / 1000, growing: true });
});

test('new dumps, and new rows in a dump, reach the rollouts and the derived curves', async () => {
  const row = (step, score) => jsonLines([{ input: 'a', output: 'b', score, step }]);
  const folder = folderOf({ '1.jsonl': row(1, 1) });
  const run = await openRun(folder);
  await run.deriveCurves(Infinity);
  appendFileSync(join(folder, '1.jsonl'), row(1, 0));
  put(join(folder, '2.jsonl'), row(2, 1));
  await run.refresh();
  await run.deriveCurves(Infinity);
  expect(run.metrics.series.get('derived/reward/mean')).toEqual({ step: [1, 2], value: [0.5, 1] });
});
