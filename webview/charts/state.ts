// What all the charts of a page share.

import { signal } from '@preact/signals';
import { keep } from '../kept';

export const seriesFilter = keep('seriesFilter', '');
export const showAllSeries = keep('showAllSeries', false);
export const smoothing = keep('smoothing', 0);
export const logScale = keep('logScale', false);
export const zoomRange = keep<readonly [number, number] | null>('zoomRange', null);
/** The step under the pointer, in any chart. */
export const hoverStep = signal<number | undefined>(undefined);
