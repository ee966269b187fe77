// Preloaded into a trainer, it kills the trainer at the first write whose path matches KILL_AT:
// just before a file or a folder gets its name, or half way through a line.
const fs = require('node:fs');

const { appendFileSync, renameSync } = fs;
const wanted = new RegExp(process.env.KILL_AT);

fs.renameSync = (from, to) => {
  if (wanted.test(to)) process.kill(process.pid, 'SIGKILL');
  renameSync(from, to);
};

fs.appendFileSync = (path, line, options) => {
  const kills = wanted.test(`${path} ${line}`);
  appendFileSync(path, kills ? line.slice(0, line.length / 2) : line, options);
  if (kills) process.kill(process.pid, 'SIGKILL');
};
