import { chromium } from '@playwright/test';
import { existsSync } from 'node:fs';
import { findProgram } from '../src/platform/programs';

/** A Chromium for the tests to drive VS Code in. */
export function findBrowser(): string | undefined {
  return [
    process.env.ROLLSCOPE_BROWSER,
    // It has no windows of its own to draw, and so is lighter.
    findProgram('chromium-headless-shell'),
    findProgram('chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'),
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    chromium.executablePath(),
  ].find((path) => path !== undefined && existsSync(path));
}
