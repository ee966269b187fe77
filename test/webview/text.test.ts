import { expect, test } from 'vitest';
import { CLIP_STATES } from '../../src/rl/losses/policy-loss';
import { explainPass } from '../../webview/panel/rollouts/explain';
import { visibleText } from '../../webview/panel/rollouts/token-text';
import { MICRO_BATCH } from '../support/runs';

test.each([
  [
    1.34,
    1,
    0.5,
    0,
    'Ratio 1.34 is above 1.28 and the advantage is positive, so this token gave no gradient.',
  ],
  [
    1.28004,
    1,
    0.5,
    0,
    'Ratio 1.28004 is above 1.28 and the advantage is positive, so this token gave no gradient.',
  ],
  [
    0.7,
    2,
    -1,
    0,
    'Ratio 0.7 is below 0.8 and the advantage is negative, so this token gave no gradient.',
  ],
  [
    4,
    3,
    -1,
    0,
    'Ratio 4 is above the dual clip of 3 and the advantage is negative, so this token gave no gradient.',
  ],
  [
    1.5,
    0,
    -1,
    -0.1,
    'Ratio 1.5 is not clipped and the advantage is negative, so this token was pushed down.',
  ],
])('a ratio of %d is explained', (ratio, clip, advantage, weight, sentence) => {
  const pass = { settings: MICRO_BATCH, ratio, clip: CLIP_STATES[clip], gradientWeight: weight };
  expect(explainPass(pass, advantage).sentence).toBe(sentence);
});

test('nothing in a token is invisible', () => {
  expect(['  ', 'a\n', '\t', '\u202e', '\x1b'].map((text) => visibleText(text, false))).toEqual([
    '··',
    'a↵\n',
    '→',
    '⟨U+202E⟩',
    '⟨U+001B⟩',
  ]);
  expect(visibleText('<|im_end|>', true)).toBe('⟨im_end⟩');
});
