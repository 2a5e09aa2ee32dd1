import type { Client, Input, Output } from './client.ts';

type Card = Output<'jobs.board'>[number]['cards'][number];
type Filter = Omit<Input<'jobs.board'>, 'from' | 'limit'>;

export const MOST_CARDS_IN_A_CALL = 500;

/** Every card that fits the filter, however long its column is. With `since`, those that moved after that time. */
export async function readAllCards(call: Client['call'], filter: Filter, since = 0): Promise<Card[]> {
  const found = new Map<string, Card>();
  const isRecent = ({ movedAt }: Card) => Date.parse(movedAt) > since;
  for (let skipped = 0; ; skipped += MOST_CARDS_IN_A_CALL) {
    const from = { backlog: skipped, progress: skipped, review: skipped, done: skipped };
    const lanes = await call('jobs.board', { ...filter, from, limit: MOST_CARDS_IN_A_CALL });
    for (const card of lanes.flatMap(({ cards }) => cards).filter(isRecent)) found.set(card.id, card);
    // Only the last column is in order of time.
    const hasMore = lanes.some(
      ({ column, count, cards }) =>
        skipped + MOST_CARDS_IN_A_CALL < count && (column !== 'done' || cards.every(isRecent)),
    );
    if (!hasMore) return [...found.values()];
  }
}
