// A log whose names and text would be live markup, if anything rendered them.
import { expect } from '@playwright/test';
import { join } from 'node:path';
import { put } from './files';
import { jsonLines, range } from './logs';

/** Returns its folder. */
export function putHostileLog(parent) {
  const odd = '=1+1 <img src=x> [go](command:workbench.action.quit) $(bug) **b**';
  const text = `${odd} \x1b[31mred`;
  const folder = join(parent, odd);
  const curves = range(1, 12).map((step) => ({
    step,
    data: {
      'critic/score/mean': step / 12,
      'actor/grad_norm': step < 12 ? 1 : 'NaN',
      [text]: step,
    },
  }));
  put(join(folder, 'metrics.jsonl'), `${jsonLines(curves)}{"torn\n`);
  put(
    join(folder, 'rollouts', '12.jsonl'),
    jsonLines(
      [0, 1].map((score) => ({
        input: text,
        output: text,
        gts: text,
        data_source: text,
        [text]: text,
        score,
        step: 12,
      })),
    ),
  );
  return folder;
}

export async function expectInert(where) {
  await expect(where).toContainText('<img src=x>');
  await expect(
    where.locator(
      'img[src=x], a[href*="command:workbench.action.quit"], a[data-href*="action.quit"], .codicon-bug',
    ),
  ).toHaveCount(0);
}
