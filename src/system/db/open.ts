import { drizzle } from 'drizzle-orm/postgres-js';
import postgres from 'postgres';
import { until } from '../../lib/async/until.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import type { Home } from '../home/paths.ts';
import { seemsRunning } from '../process/identity.ts';
import { CLUSTER_PORT, CLUSTER_USER, startCluster } from './cluster.ts';
import { migrateDatabase } from './migrate.ts';
import { preparing } from './prepared.ts';
import { Store } from './store.ts';

// "crew" in ASCII. Held for a daemon's whole life, because two homes on one database would end each other's runs.
const OWNER_LOCK = 0x63726577;

export interface Database {
  store: Store;
  /** Starts the private cluster again if it has died. */
  revive(): Promise<void>;
  close(): Promise<void>;
}

/** Opens the outside database at `url`, or else the home's private one, migrated and ready. */
export async function openDatabase(home: Home, url: string | undefined): Promise<Database> {
  let server = url ? undefined : await startCluster(home);
  const owner = connect(home, url, { max: 1, max_lifetime: null });
  // Each connection is a process of Postgres's, with 7 MB or more.
  const pool = connect(home, url, { min: 1, max: 4, idle_timeout: 20 });
  const close = async () => void (await Promise.all([owner.end({ timeout: 2 }), pool.end({ timeout: 2 })]));
  const db = drizzle(url ? pool : preparing(pool), { casing: 'snake_case' });
  try {
    await awaitAnswer(owner, url);
    const takeLock = async () => (await owner`select pg_try_advisory_lock(${OWNER_LOCK}) as taken`)[0]?.taken === true;
    if (!(await until(takeLock, 2000))) {
      throw new Refusal(
        'conflict',
        "Another muxcrew home's daemon uses this database. Give each home a database of its own.",
      );
    }
    await migrateDatabase(db);
  } catch (error) {
    await close();
    throw error;
  }
  return {
    store: new Store(db),
    close,
    async revive() {
      if (server && !seemsRunning(server)) server = await startCluster(home);
    },
  };
}

export function connect(home: Home, url: string | undefined, options: postgres.Options<Record<string, never>>) {
  const shared = { onnotice() {}, connect_timeout: 5, backoff: () => 0.1, ...options };
  if (!url) {
    // Everything is spelled out, so that the PGHOST or PGSSLMODE of the person's own application cannot redirect us.
    const address = { host: home.sockets, port: CLUSTER_PORT, user: CLUSTER_USER, database: 'postgres', ssl: false };
    // A plan made for any value is a poor one where nearly all jobs are in one state.
    return postgres({ ...address, connection: { plan_cache_mode: 'force_custom_plan' }, ...shared });
  }
  if (!/^postgres(ql)?:/.test(url) || !URL.canParse(url)) {
    throw new Refusal('invalid', 'MUXCREW_DATABASE_URL must look like postgres://user:password@host:5432/database');
  }
  return postgres(url, shared);
}

/** Refuses if the server does not answer. The private one may still be replaying its log, and gets time for that. */
export async function awaitAnswer(client: postgres.Sql, url: string | undefined): Promise<void> {
  let cause = '';
  const noteCause = (error: unknown) => {
    cause = messageOf(error);
  };
  const answers = async () => (await client`select 1`.catch(noteCause)) !== undefined;
  if (await until(answers, url ? 0 : 30_000)) return;
  throw new Refusal(
    'unavailable',
    url
      ? `The database in MUXCREW_DATABASE_URL does not answer (${cause}). Start it, or unset the variable to use a private one.`
      : `The private Postgres does not answer (${cause}). Run: muxcrew down --all`,
  );
}
