import { sql } from 'drizzle-orm';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import type { PostgresJsDatabase } from 'drizzle-orm/postgres-js';
import { migrate } from 'drizzle-orm/postgres-js/migrator';
import { installed } from '../../install.ts';
import { Refusal } from '../../lib/refusal.ts';

const MIGRATIONS = { migrationsFolder: installed('migrations') };

/** Brings the database up to this release. */
export async function migrateDatabase(db: PostgresJsDatabase): Promise<void> {
  await requireKnownSchema(db);
  await migrate(db, MIGRATIONS);
}

/** Refuses a database that a later release has migrated. It writes nothing. */
export async function requireKnownSchema(db: PostgresJsDatabase): Promise<void> {
  const known = new Set(readMigrationFiles(MIGRATIONS).map(({ folderMillis }) => folderMillis));
  if ((await appliedMigrations(db)).some((stamp) => !known.has(stamp))) {
    throw new Refusal(
      'conflict',
      'The database was written by a newer muxcrew and is untouched. Upgrade muxcrew to open it.',
    );
  }
}

async function appliedMigrations(db: PostgresJsDatabase): Promise<number[]> {
  const [ledger] = await db.execute(sql`select to_regclass('drizzle.__drizzle_migrations') as name`);
  if (!ledger?.name) return [];
  const rows = await db.execute(sql`select created_at from drizzle.__drizzle_migrations`);
  return rows.map((row) => Number(row.created_at));
}
