import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'drizzle-orm';
import { Refusal } from '../../lib/refusal.ts';
import { chooseInstall, startCluster, stopCluster } from '../../system/db/cluster.ts';
import { loadDump } from '../../system/db/dump.ts';
import { awaitAnswer, connect, openDatabase } from '../../system/db/open.ts';
import type { Db } from '../../system/db/store.ts';
import type { Home } from '../../system/home/paths.ts';
import { DUMP, type Manifest } from './contents.ts';

const stagedIn = (home: Home, folder: string): Home => ({ ...home, postgres: join(folder, 'postgres') });

/** Refuses an outside database that is in use, and a Postgres that is too old. */
export async function requireLoadable(home: Home, url: string | undefined, folder: string, made: Manifest) {
  if (url) return requireEmpty(home, url);
  const { major } = await chooseInstall(stagedIn(home, folder));
  if (major < made.postgres)
    throw new Refusal(
      'unavailable',
      `The backup needs Postgres ${made.postgres} or later, and ${major} was found. Put a later one first on PATH.`,
    );
}

/**
 * Fills the outside database from an unpacked backup, or else makes a new cluster in its folder. Gives the worktrees
 * in the home whose jobs it does not hold.
 */
export async function loadBackup(home: Home, url: string | undefined, folder: string, made: Manifest) {
  const staged = stagedIn(home, folder);
  try {
    if (!url) await startCluster(staged);
    await loadDump(staged, url, join(folder, DUMP));
    const { store, close } = await openDatabase(staged, url);
    return await store
      .transact(({ db }) => relocate(db, `${made.home}/`, `${home.root}/`))
      .then(() => unknownWorktrees(home, store.db))
      .finally(close);
  } finally {
    await stopCluster(staged);
  }
}

async function unknownWorktrees({ worktrees }: Home, db: Db): Promise<string[]> {
  const paths = readdirSync(worktrees).flatMap((name) => (name.startsWith('check-') ? [] : join(worktrees, name)));
  const unknown = await db.execute<{ path: string }>(
    sql`select unnest(${sql.param(paths)}::text[]) as path except select ${`${worktrees}/`}::text || id from jobs order by 1`,
  );
  return unknown.map(({ path }) => path);
}

async function requireEmpty(home: Home, url: string): Promise<void> {
  const client = connect(home, url, { max: 1 });
  const tables = await awaitAnswer(client, url)
    .then(() => client`select from pg_stat_user_tables limit 1`)
    .finally(() => client.end());
  if (tables.length > 0)
    throw new Refusal('conflict', 'The database in MUXCREW_DATABASE_URL has tables, and is untouched. Name a new one.');
}

/** Points the paths that were under the old home at the new one. */
async function relocate(db: Db, from: string, to: string): Promise<void> {
  for (const [table, name] of [
    ['projects', 'path'],
    ['checkouts', 'worktree'],
  ] as const) {
    const column = sql.identifier(name);
    await db.execute(sql`
      update ${sql.identifier(table)} set ${column} = ${to} || substr(${column}, length(${from}) + 1)
      where starts_with(${column}, ${from})`);
  }
  const inJson = (path: string) => JSON.stringify(path).slice(0, -1);
  await db.execute(sql`update conversations set attachments = replace(attachments, ${inJson(from)}, ${inJson(to)})`);
  // The home that it is restored into claims it at its next start.
  await db.execute(sql`delete from owner`);
  // The planner's statistics are no part of a dump.
  await db.execute(sql`analyze`);
}
