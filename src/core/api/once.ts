// A request with an Idempotency-Key is done at most once, however often it is sent.
import { eq, lt, sql } from 'drizzle-orm';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { digestOf } from '../../lib/digest.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Store } from '../../system/db/store.ts';
import type { Caller } from './operation.ts';
import { requests } from './tables.ts';

const LONGEST_KEY = 200;
const MOST_REPLY_CHARACTERS = 4_000_000;
const MOST_REPLIES = 1000;

const inTurn = createKeyedLock();
/** The latest replies, oldest first. They stay out of the database, since a reply can hold a secret. */
const replies = new Map<string, { digest: string; text: string }>();

interface KeyedRequest {
  caller: Caller;
  key: string;
  /** All that was asked. */
  content: unknown;
}

/** Gives the reply of `handle`, or the one that it gave for this key before. */
export function once(store: Store, { caller, key, content }: KeyedRequest, handle: () => Promise<string>) {
  if (key.length > LONGEST_KEY)
    throw new Refusal('invalid', `An Idempotency-Key has at most ${LONGEST_KEY} characters.`);
  const [id, digest] = [digestOf([caller.kind === 'person' || caller, key]), digestOf(content)];
  return inTurn(id, async () => {
    const earlier = replies.get(id);
    if (earlier?.digest === digest) return earlier.text;
    if (earlier)
      throw new Refusal(
        'repeated',
        'Your earlier try did arrive and was done, without what you have changed since. Send this again only to have it done as well.',
      );
    if (!(await claim(store, id)))
      throw new Refusal(
        'repeated',
        'Your earlier try did arrive, and may have been done. Look first, and send this again only if it was not.',
      );
    try {
      const text = await handle();
      remember(id, digest, text);
      return text;
    } catch (error) {
      if (error instanceof Refusal) await store.transact(({ db }) => db.delete(requests).where(eq(requests.id, id)));
      throw error;
    }
  });
}

/** The key is stored before anything is done, so that it is known after a kill too. */
function claim(store: Store, id: string): Promise<boolean> {
  return store.transact(async ({ db }) => {
    await db.delete(requests).where(lt(requests.createdAt, sql`now() - interval '30 days'`));
    return (await db.insert(requests).values({ id }).onConflictDoNothing().returning()).length > 0;
  });
}

function remember(id: string, digest: string, text: string): void {
  replies.set(id, { digest, text });
  let characters = [...replies.values()].reduce((sum, reply) => sum + reply.text.length, 0);
  for (const [oldest, reply] of replies) {
    if (oldest === id || (replies.size <= MOST_REPLIES && characters <= MOST_REPLY_CHARACTERS)) return;
    characters -= reply.text.length;
    replies.delete(oldest);
  }
}
