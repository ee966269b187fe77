// The views in plain Chromium, served by the built `rollscope view`.

import { test as base, expect } from '@playwright/test';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { CLI, temporaryFolder } from '../support/files';
import { watchForFaults } from '../support/panel';

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it.
  async folder({}, use) {
    const folder = temporaryFolder();
    await use(folder);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  },

  /** Serves these paths, and opens the list of their runs. Gives the server's process. */
  async serve({ page }, use) {
    const faults = watchForFaults(page);
    const servers = [];
    await use(async (...paths) => {
      const server = spawn(process.execPath, [CLI, 'view', ...paths]);
      servers.push(server);
      const [address] = await once(server.stdout, 'data');
      await page.goto(String(address));
      return server;
    });
    for (const server of servers) server.kill();
    expect(faults, 'errors in the page').toEqual([]);
  },

  /** Opens the panel of one run. */
  async show({ page, serve }, use) {
    await use(async (run) => {
      await serve(run);
      await page.getByTestId('run').getByRole('link').click();
      await page.getByRole('tablist').waitFor();
    });
  },
});
