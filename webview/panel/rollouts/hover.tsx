import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { clamp } from '../../../src/rl/statistics';
import { useSize } from '../../use-size';

const GAP = 6;

export const hovered = signal<{ readonly anchor: DOMRect; readonly content: VNode } | undefined>(
  undefined,
);

/** Floats under what the pointer is on, or over it where there is no room. */
export function Hover(): VNode {
  const box = useRef<HTMLDivElement>(null);
  const current = hovered.value;
  // Its content may arrive later.
  useSize(box);
  useLayoutEffect(() => {
    if (!current || !box.current) return;
    const { anchor } = current;
    const { width, height } = box.current.getBoundingClientRect();
    const fitsBelow = anchor.bottom + GAP + height <= innerHeight;
    box.current.style.left = `${clamp(anchor.left, GAP, Math.max(innerWidth - width - GAP, GAP))}px`;
    box.current.style.top = `${fitsBelow ? anchor.bottom + GAP : Math.max(anchor.top - GAP - height, 0)}px`;
  });
  return (
    <div class="hover" role="tooltip" ref={box}>
      {current?.content}
    </div>
  );
}
