// Preloaded into code-server, it gives the extension host and its threads the marker.
const childProcess = require('node:child_process');
const Module = require('node:module');
const { isMainThread } = require('node:worker_threads');

const mark = () => require('./marker.cjs');

if (!isMainThread) {
  mark();
} else if (process.argv.includes('--type=extensionHost')) {
  // Not before Rollscope loads: VS Code's own start-up would look for Electron's modules.
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (source, file, ...rest) {
    if (/rollscope.*dist.extension\.js$/.test(file)) mark();
    return compile.call(this, source, file, ...rest);
  };
} else {
  const { fork } = childProcess;
  childProcess.fork = (module, args, options) =>
    Array.isArray(args) && args.includes('--type=extensionHost')
      ? fork(module, args, { ...options, execArgv: ['--require', __filename, ...options.execArgv] })
      : fork(module, args, options);
  Module.syncBuiltinESMExports();
}
