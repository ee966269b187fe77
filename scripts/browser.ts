import { chromium } from '@playwright/test';
import { existsSync } from 'node:fs';
import { findProgram } from '../src/runs/io/programs';

/** A Chromium for the tests to drive VS Code in. */
export function findBrowser(): string | undefined {
  return [
    process.env.ROLLSCOPE_BROWSER,
    findProgram('chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'),
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    chromium.executablePath(),
  ].find((path) => path !== undefined && existsSync(path));
}
