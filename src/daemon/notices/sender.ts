import { setTimeout as sleep } from 'node:timers/promises';
import { inArray } from 'drizzle-orm';
import type { Stoppable } from '../../core/context.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { WebContext } from '../web/listener.ts';
import { catchUp } from './catch-up.ts';
import { NEWS_TYPES } from './notice.ts';
import { listRecipients } from './recipients.ts';
import { noticeCursors } from './tables.ts';

const WAKING_TYPES = [...NEWS_TYPES, 'decision.opened', 'config.changed', 'device.push', 'device.revoked'];
const LONGEST_PAUSE_MS = 60_000;

/** Tells ntfy, the webhook and devices what needs the person. Each has a stored cursor, so an outage only delays. */
export function startNotices(context: WebContext): Stoppable {
  const { store, log } = context;
  const stopping = new AbortController();
  const failures = new Map<string, number>();
  const alarms = new Map<string, NodeJS.Timeout>();

  async function serve(key: string): Promise<void> {
    clearTimeout(alarms.get(key));
    const recipient = (await listRecipients(context)).find((one) => one.key === key);
    const dueAt = recipient && (await catchUp(context, recipient));
    if (!dueAt) return void alarms.delete(key);
    // A timer stands still while the machine sleeps, so it is never set for long.
    alarms.set(key, setTimeout(() => sender.wake(key), Math.min(LONGEST_PAUSE_MS, dueAt - Date.now())).unref());
  }

  const sender = createWorker(
    async (key: string) => {
      try {
        await serve(key);
        failures.delete(key);
      } catch (error) {
        const count = failures.get(key) ?? 0;
        failures.set(key, count + 1);
        if (count === 0) log.warn({ target: key, error: messageOf(error) }, 'notices: will try again');
        await sleep(Math.min(LONGEST_PAUSE_MS, 250 * 2 ** count), undefined, { signal: stopping.signal });
        throw error;
      }
    },
    () => {},
  );
  const dispatcher = createWorker(
    async () => {
      // Read first, so that the cursor of a recipient that is just being added is not taken for a leftover.
      const cursors = await store.db.select().from(noticeCursors);
      const keys = (await listRecipients(context)).map(({ key }) => key);
      const leftovers = cursors.map(({ target }) => target).filter((target) => !keys.includes(target));
      if (leftovers.length > 0)
        await store.transact(({ db }) => db.delete(noticeCursors).where(inArray(noticeCursors.target, leftovers)));
      for (const key of keys) sender.wake(key);
    },
    () => {},
  );
  const unlisten = store.listen((rows) => rows.some(({ type }) => WAKING_TYPES.includes(type)) && dispatcher.wake());
  dispatcher.wake();
  return {
    async stop() {
      unlisten();
      stopping.abort();
      await Promise.all([dispatcher.stop(), sender.stop()]);
    },
  };
}
