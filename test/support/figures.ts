// Numbers as the panel shows them.
import { expect } from '@playwright/test';

export const numberIn = async (locator) =>
  Number((await locator.innerText()).replaceAll('−', '-').match(/[-+]?\d[\d.e+-]*/)[0]);
export const signed = (value) => (value > 0 ? '+' : '') + value.toFixed(2).replace('-', '−');

/** The card gives four significant digits. */
export async function expectFigure(scope, id, value) {
  const shown = await numberIn(scope.locator(`[data-figure="${id}"]`));
  expect(Math.abs(shown - value), id).toBeLessThanOrEqual(Math.abs(value) * 5.01e-4);
}
