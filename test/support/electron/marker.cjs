// Preloaded, it makes Node look as desktop VS Code's Electron does when it runs a script.
const { join } = require('node:path');

process.env.ROLLSCOPE_TEST_NODE ??= process.execPath;
process.versions.electron = '34.3.0';
if (process.platform !== 'win32') process.execPath = join(__dirname, 'code');
