import { useState } from 'react';
import type { Change } from '../../shared/live.ts';
import type { Input, Name, Output } from '../data/api.ts';
import { type Live, useLive } from '../data/live.ts';
import { Button } from './basics.tsx';

interface Limit {
  limit: number;
  /** Doubles the limit. Undefined once it is at its highest. */
  showMore?(): void;
}

/** How many rows of a list to show. It starts again at `first` when `list`, which names the list, changes. */
export function useLimit(list: string, first: number, highest = Infinity): Limit {
  const [raised, setRaised] = useState({ list, limit: first });
  const limit = raised.list === list ? raised.limit : first;
  const showMore = () => setRaised({ list, limit: Math.min(2 * limit, highest) });
  return { limit, showMore: limit < highest ? showMore : undefined };
}

/** `useLive` for an operation that takes a `limit`. The rows stay in sight while more are on their way. */
export function useLiveRows<Operation extends Name>(
  name: Operation,
  input: Input<Operation> | undefined,
  { first, highest }: { first: number; highest?: number },
  isChangedBy?: Change,
): Live<Output<Operation>> & Limit {
  const list = JSON.stringify([name, input]);
  const { limit, showMore } = useLimit(list, first, highest);
  const { value, fault } = useLive(name, input && { ...input, limit }, isChangedBy);
  const [last, setLast] = useState({ list, value });
  if (value !== undefined && value !== last.value) setLast({ list, value });
  return { value: value ?? (last.list === list ? last.value : undefined), fault, limit, showMore };
}

interface Props extends Limit {
  /** How many there are in all. For a list that does not know, give `shown` instead. */
  count?: number;
  shown?: number;
  /** How to reach what is past the highest limit. */
  advice?: string;
}

/** Goes under a list. It draws nothing if the list is whole. */
export function ShowMore({ limit, showMore, count, shown = 0, advice = 'Search to find the others.' }: Props) {
  if (count === undefined ? shown < limit : count <= limit) return null;
  return (
    <div className="row faint">
      {count === undefined ? `The first ${limit}.` : `${limit} of ${count}.`}{' '}
      {showMore ? <Button onClick={showMore}>Show more</Button> : advice}
    </div>
  );
}
