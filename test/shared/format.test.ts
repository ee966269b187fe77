import { expect, test } from 'vitest';
import { formatNumber, formatShare, formatSigned } from '../../src/shared/format';

test.each([
  [formatNumber, 0.123456, '0.123'],
  [formatNumber, 20480, '20,480'],
  [formatNumber, -0, '0'],
  [formatNumber, -1e-4, '−1e−4'],
  [formatNumber, 1e10, '1e10'],
  [formatNumber, NaN, 'NaN'],
  [formatSigned, 2 / 3, '+0.67'],
  [formatSigned, -0.001, '−0.001'],
  [formatSigned, 0, '0.00'],
  [formatSigned, -Infinity, '−Infinity'],
  [formatShare, 0.00123, '0.123%'],
])('%o writes %d as %s', (format, value, text) => expect(format(value)).toBe(text));
