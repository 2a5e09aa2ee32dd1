import { useEffect, useState } from 'react';
import type { Job } from '../../data/api.ts';

/** Long enough to see that an answer was taken, and for a second tap to land on the card that had the first. */
const LINGER_MS = 1200;

/**
 * The decisions to draw under a job. Closed ones leave together, once none of them is open and the screen has been left
 * alone for a moment. The next ones wait for that, so that no answer slides under a finger.
 */
export function useCards({ decisions: open, state, landed }: Job): Job['decisions'] {
  const [shown, setShown] = useState(open);
  const isAmong = (all: Job['decisions'], id: string) => all.some((one) => one.id === id);
  const fresh = open.filter(({ id }) => !isAmong(shown, id));
  const areAllClosed = shown.length > 0 && !shown.some(({ id }) => isAmong(open, id));
  if (fresh.length > 0 && !areAllClosed) setShown([...shown, ...fresh]);

  // A merge's card goes on to say how the landing went.
  const tellsOfLanding = fresh.length === 0 && (state === 'merging' || landed !== null);
  const areLeaving = areAllClosed && !tellsOfLanding;
  useEffect(() => (areLeaving ? whenLeftAlone(() => setShown([])) : undefined), [areLeaving]);
  return shown;
}

/** Runs `act` once there has been no tap for a moment. Returns a function that cancels it. */
function whenLeftAlone(act: () => void): () => void {
  let timer = setTimeout(act, LINGER_MS);
  function postpone(): void {
    clearTimeout(timer);
    timer = setTimeout(act, LINGER_MS);
  }
  addEventListener('pointerdown', postpone);
  return () => {
    clearTimeout(timer);
    removeEventListener('pointerdown', postpone);
  };
}
