// `npm test`: every check, with the set-up that each needs. Under CI, a skip is a failure.

import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findBrowser } from './browser';
import { codeServerFromCondaForge, codeServerOnPath } from './code-server';
import { pythonWithTools } from './python-tools';
import { CLI, ROOT, run, runScript, succeeds } from './script';

const PYTHON_FOLDERS = ['scripts', 'src/rewards', 'media/templates', 'examples'];
const RESULTS = join(ROOT, 'test-results');

function results(name: string): unknown {
  const path = join(RESULTS, name);
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
}

function totals(): string {
  const unit = results('unit.json') as
    Record<'numPassedTests' | 'numFailedTests' | 'numPendingTests', number> | undefined;
  const e2e = (
    results('e2e.json') as
      { stats: Record<'expected' | 'unexpected' | 'skipped', number> } | undefined
  )?.stats;
  const passed = (unit?.numPassedTests ?? 0) + (e2e?.expected ?? 0);
  const failed = (unit?.numFailedTests ?? 0) + (e2e?.unexpected ?? 0);
  return `${passed} passed, ${failed} failed, ${(unit?.numPendingTests ?? 0) + (e2e?.skipped ?? 0)} skipped`;
}

/** What the tests in VS Code lack, after trying to get it. */
async function missingForEditorTests(): Promise<string | undefined> {
  if (!((await codeServerFromCondaForge()) ?? codeServerOnPath())) {
    return 'code-server. Put it, or micromamba, mamba or conda, on PATH';
  }
  if (!findBrowser()) succeeds('playwright', ['install', '--no-shell', 'chromium']);
  return findBrowser()
    ? undefined
    : 'a browser. Install Chromium or Chrome, or name one in ROLLSCOPE_BROWSER';
}

runScript(async () => {
  const failed: string[] = [];
  const skipped: string[] = [];
  const stage = (name: string, program: string, ...args: string[]): void => {
    console.log(`\n== ${name}`);
    if (!succeeds(program, args)) failed.push(name);
  };

  rmSync(RESULTS, { recursive: true, force: true });
  run('npm', ['run', '--silent', 'package']);
  if (!succeeds(process.execPath, [CLI, 'setup-native']))
    skipped.push('the tests on the native engine, which is not set up');

  stage('lint', 'npm', 'run', '--silent', 'lint');
  stage('types', 'npm', 'run', '--silent', 'typecheck');
  const python = pythonWithTools();
  if (python) {
    stage('Python lint', python, '-m', 'ruff', 'check', '--no-cache', ...PYTHON_FOLDERS);
    stage(
      'Python format',
      python,
      '-m',
      'ruff',
      'format',
      '--check',
      '--no-cache',
      ...PYTHON_FOLDERS,
    );
    stage(
      'Python types',
      python,
      '-m',
      'mypy',
      '--ignore-missing-imports',
      '--disallow-untyped-defs',
      '--cache-dir',
      join(RESULTS, 'mypy'),
      ...PYTHON_FOLDERS,
    );
  } else {
    skipped.push('the checks and tests of Python code, which need python3 and pip');
  }
  stage(
    'unit tests',
    'vitest',
    'run',
    '--reporter=default',
    '--reporter=json',
    `--outputFile=${join(RESULTS, 'unit.json')}`,
  );
  const missing = await missingForEditorTests();
  if (missing) skipped.push(`the tests in a real VS Code, which need ${missing}`);
  else stage('tests in VS Code', 'playwright', 'test', '--project', 'e2e');

  console.log('');
  for (const what of skipped) console.log(`SKIPPED: ${what}.`);
  // These are no part of the project, so CI may lack them.
  if (!existsSync(resolve(ROOT, process.env.ROLLSCOPE_SAMPLE_LOGS ?? '../shared/logs')))
    console.log('SKIPPED: the sample logs, whose folder was not found.');
  if (skipped.length > 0 && process.env.CI) failed.push('under CI, nothing may be skipped');
  for (const what of failed) console.log(`FAILED: ${what}.`);
  console.log(totals());
  if (failed.length > 0) process.exitCode = 1;
});
