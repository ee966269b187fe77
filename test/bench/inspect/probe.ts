// A second extension, which watches the extension host that it shares with Rollscope.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { put, readJson } from '../../support/files';

const SOURCE = `
const { appendFileSync } = require('node:fs');
exports.activate = () => {
  let [last, longest] = [performance.now(), 0];
  setInterval(() => {
    longest = Math.max(longest, performance.now() - last - 2);
    last = performance.now();
  }, 2);
  setInterval(() => {
    appendFileSync(process.env.HOME + '/probe.jsonl', JSON.stringify([Date.now(), longest, process.memoryUsage.rss()]) + '\\n');
    longest = 0;
  }, 100);
};`;

/** Call it before the window opens. */
export function installProbe({ home }) {
  const list = join(home, 'extensions', 'extensions.json');
  const path = join(home, 'extensions', 'bench.probe-1.0.0');
  const manifest = {
    name: 'probe',
    publisher: 'bench',
    version: '1.0.0',
    engines: { vscode: '^1.96.0' },
  };
  put(join(path, 'package.json'), { ...manifest, main: 'main.js', activationEvents: ['*'] });
  put(join(path, 'main.js'), SOURCE);
  const entry = {
    identifier: { id: 'bench.probe' },
    version: '1.0.0',
    location: { $mid: 1, path, scheme: 'file' },
    relativeLocation: 'bench.probe-1.0.0',
  };
  put(list, [...readJson(list).filter(({ identifier }) => identifier.id !== 'bench.probe'), entry]);
}

/** The longest block in ms, and the most resident memory in MB, between two times. */
export function probed({ home }, from, to = Infinity) {
  const lines = readFileSync(join(home, 'probe.jsonl'), 'utf8').split('\n').slice(0, -1);
  const within = lines
    .map((line) => JSON.parse(line))
    .filter(([time]) => time >= from && time <= to);
  return {
    blocked: Math.max(...within.map(([, longest]) => longest)),
    mb: Math.max(...within.map(([, , bytes]) => bytes)) / 2 ** 20,
  };
}
