import type { RefObject } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

/** Whether more than `share` of an element is on screen. `atFirst` stands until the browser has looked. */
export function useInView(
  element: RefObject<HTMLElement | null>,
  atFirst: boolean,
  share = 0,
): boolean {
  const [inView, setInView] = useState(atFirst);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver(
      (changes) => {
        const { isIntersecting, intersectionRatio } = changes[changes.length - 1];
        setInView(isIntersecting && intersectionRatio >= share);
      },
      { threshold: share },
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return inView;
}
