import { useEffect, useLayoutEffect, useRef } from 'react';

const NEAR_END_PX = 200;

/**
 * Follows what is new, unless the reader has scrolled away from the end. It never goes past the top of an open card, so
 * that nobody meets a card's buttons before its text.
 */
export function useKeepToEnd(last: number | undefined, below: string | undefined): void {
  const isAtEnd = useRef(true);
  const placed = useRef<{ card: Element | null }>(undefined);
  useEffect(() => {
    const note = () => {
      isAtEnd.current = document.documentElement.scrollHeight - scrollY - innerHeight < NEAR_END_PX;
    };
    addEventListener('scroll', note, { passive: true });
    return () => removeEventListener('scroll', note);
  }, []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: what is below moves the end too.
  useLayoutEffect(() => {
    if (last === undefined || (placed.current && !isAtEnd.current)) return;
    const card = document.querySelector('.decision.open, .failure');
    const top = card ? topOf(card) : document.documentElement.scrollHeight;
    const isBeingRead = card === placed.current?.card && top < scrollY;
    if (!isBeingRead) scrollTo(0, top);
    placed.current = { card };
  }, [last, below]);
}

/** How far the page is scrolled when the element is just under the pinned heading. */
function topOf(element: Element): number {
  return scrollY + element.getBoundingClientRect().top - Number.parseFloat(getComputedStyle(element).scrollMarginTop);
}
