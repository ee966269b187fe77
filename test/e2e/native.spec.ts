import { expect } from '@playwright/test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { nativeFolder } from '../../src/train/engine/native-cache';
import { shownStep } from '../support/panel';
import { test } from './editor';

// The editor has a home of its own, where nothing is set up. It borrows the download from `npm test`.
const libtensorflow = join(nativeFolder(), 'libtensorflow');

test('Set Up Native Engine names what is missing, and with that supplied, builds an engine that trains', async ({
  editor,
}) => {
  test.skip(
    !existsSync(libtensorflow) && !process.env.CI,
    'No libtensorflow was downloaded from conda-forge.',
  );
  await editor.open();
  await editor.command('Rollscope: Set Up Native Engine');
  await expect(
    editor.notification('needs micromamba, mamba or conda and a C++ compiler'),
  ).toBeVisible();

  editor.putOnPath('c++', 'as', 'ld');
  editor.setSetting('rollscope.libtensorflowFolder', libtensorflow);
  await editor.reload();
  await editor.command('Rollscope: Set Up Native Engine');
  await expect(editor.notification('The native engine is set up')).toBeVisible({
    timeout: 180_000,
  });

  await editor.command('Rollscope: Start Run');
  await editor.pick('DAPO');
  const panel = await editor.webview('panel', 'dapo-sums');
  await expect.poll(() => shownStep(panel)).toBeGreaterThan(1);
  await expect(panel.locator('header')).toContainText('native');
});
