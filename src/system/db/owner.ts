// The lock keeps two daemons apart only while both run. This keeps a second home out while the first is down too.
import { existsSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { sql } from 'drizzle-orm';
import { newId } from '../../lib/ids.ts';
import { Refusal } from '../../lib/refusal.ts';
import { replaceFile } from '../home/durable.ts';
import type { Home } from '../home/paths.ts';
import type { Db, Store } from './store.ts';
import { owner } from './tables.ts';

const readId = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8').trim() : '');

/** Notes that the database is this home's, or refuses if it is another's. A home's private one is always its own. */
export function claimDatabase(store: Store, home: Home, isOutside: boolean): Promise<void> {
  if (!readId(home.id)) replaceFile(home.id, newId(16));
  const own = { id: readId(home.id), path: home.root, host: hostname() };
  return store.transact(async ({ db }) => {
    const [known] = await db.select().from(owner);
    // A copy of a home has its id too.
    const isCopy = known?.path !== home.root && readId(`${known?.path}/id`) === own.id;
    if (isOutside && known && (known.id !== own.id || isCopy))
      throw new Refusal(
        'conflict',
        `This database belongs to the muxcrew home ${known.path} on ${known.host}. Give each home a database of its own. If that home is gone for good, write ${known.id} into ${home.id} to take its place.`,
      );
    if (isOutside && !known) await requireOwnJobs(db, home);
    await db.delete(owner);
    await db.insert(owner).values(own);
  });
}

/** A database from 0.1.0 names no owner, but its jobs' worktrees do. */
async function requireOwnJobs(db: Db, home: Home): Promise<void> {
  const [last] = await db.execute<{ worktree: string }>(
    sql`select worktree from checkouts join jobs on id = workspace_id order by number desc limit 1`,
  );
  if (!last || last.worktree.startsWith(`${home.worktrees}/`)) return;
  throw new Refusal(
    'conflict',
    `This database belongs to the muxcrew home ${last.worktree.replace(/\/worktrees\/.+$/, '')}. Give each home a database of its own.`,
  );
}
