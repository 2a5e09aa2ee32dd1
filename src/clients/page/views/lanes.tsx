import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import type { Column } from '../../../work/board/columns.ts';
import { COLUMN_NAMES } from '../../shared/phrases.ts';
import { Button } from '../parts/basics.tsx';

/** The board opens at the first of these that has a card. */
const BY_URGENCY: Column[] = ['review', 'progress', 'backlog', 'done'];

interface Props {
  lanes: { column: Column; count: number }[];
  isSnapping: boolean;
  children: ReactNode;
}

/** A phone shows one lane at a time, so it gets a row that counts them all and leads to each. */
export function Lanes({ lanes, isSnapping, children }: Props) {
  const strip = useRef<HTMLDivElement>(null);
  const [shown, setShown] = useState(0);
  const show = (index: number) => {
    const [first, wanted] = [0, index].map((at) => strip.current?.children[at]?.getBoundingClientRect().left ?? 0);
    strip.current?.scrollTo({ left: (wanted ?? 0) - (first ?? 0) });
  };
  // biome-ignore lint/correctness/useExhaustiveDependencies: a card that moves later must not move the view.
  useLayoutEffect(() => {
    const places = BY_URGENCY.map((urgent) => lanes.findIndex(({ column, count }) => column === urgent && count > 0));
    show(places.find((index) => index >= 0) ?? 0);
  }, []);

  return (
    <>
      <nav className="tabs lane-tabs" aria-label="Columns">
        {lanes.map(({ column, count }, index) => (
          <Button key={column} aria-current={index === shown || undefined} onClick={() => show(index)}>
            {COLUMN_NAMES[column]} {count}
          </Button>
        ))}
      </nav>
      <div
        ref={strip}
        className={isSnapping ? 'lanes snapping' : 'lanes'}
        onScroll={({ currentTarget: { scrollLeft, scrollWidth } }) =>
          setShown(Math.round((lanes.length * scrollLeft) / scrollWidth))
        }
      >
        {children}
      </div>
    </>
  );
}
