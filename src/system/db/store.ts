import { sql } from 'drizzle-orm';
import type { PgDatabase } from 'drizzle-orm/pg-core';
import type { PostgresJsQueryResultHKT } from 'drizzle-orm/postgres-js';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { isDatabaseOutage } from './errors.ts';

export type Db = PgDatabase<PostgresJsQueryResultHKT>;

export interface Subject {
  jobId: string | null;
  runId?: string | null;
}

export interface EventRow extends Subject {
  type: string;
  json: string;
}

export interface Tx {
  db: Db;
  emit<Event extends { type: string }>(subject: Subject, event: Event): void;
  /** Stores an event that is JSON already. */
  append(row: EventRow): void;
}

export type Listener = (events: readonly EventRow[]) => void;

// "muxc" in ASCII; any fixed number would do.
const WRITE_LOCK = 0x6d757863;

/** The database, and the only way to write to it: a change and the events that tell of it commit together. */
export class Store {
  readonly db: Db;
  private readonly listeners = new Set<Listener>();
  private readonly inTurn = createKeyedLock();

  constructor(db: Db) {
    this.db = db;
  }

  /**
   * Writers go one at a time, so sequence numbers commit in order and a cursor never skips one. It also means that what
   * `change` reads stays true until it returns, and that it must never wait for git, tmux or an agent.
   */
  async transact<Result>(change: (tx: Tx) => Promise<Result>): Promise<Result> {
    const rows: EventRow[] = [];
    const write = async (db: Db) => {
      await db.execute(sql`select pg_advisory_xact_lock(${WRITE_LOCK})`);
      const result = await change({
        db,
        append: (row) => rows.push(row),
        emit: ({ jobId, runId }, event) =>
          rows.push({ jobId, runId, type: event.type, json: JSON.stringify({ ...event, at: new Date() }) }),
      });
      if (rows.length > 0) await insertEvents(db, rows);
      return result;
    };
    try {
      // Queueing here as well keeps waiting writers from taking every connection away from readers.
      return await this.inTurn('write', () => this.db.transaction(write));
    } finally {
      // Also after an error: a commit can succeed while its reply is lost.
      if (rows.length > 0) for (const listener of this.listeners) listener(rows);
    }
  }

  /** A listener is told that something may have changed. It must read the database to learn what did. */
  listen(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

async function insertEvents(db: Db, rows: EventRow[]): Promise<void> {
  const column = (pick: (row: EventRow) => string | null | undefined) =>
    sql.param(rows.map((row) => pick(row) ?? null));
  // One JSON text per line: unlike an array literal, that needs no escaping of every quote.
  const lines = rows.map((row) => row.json).join('\n');
  await db.execute(sql`
    insert into events (job_id, run_id, type, json)
    select * from unnest(
      ${column((row) => row.jobId)}::text[], ${column((row) => row.runId)}::text[], ${column((row) => row.type)}::text[],
      string_to_array(${lines}, chr(10))
    )`);
}

/** Makes a change within a transaction. If that fails for good, none of it stays, and the error is given back. */
export async function attempt(tx: Tx, change: (tx: Tx) => Promise<unknown>): Promise<unknown> {
  const events: (() => void)[] = [];
  try {
    await tx.db.transaction((db) =>
      change({
        db,
        append: (row) => events.push(() => tx.append(row)),
        emit: (subject, event) => events.push(() => tx.emit(subject, event)),
      }),
    );
  } catch (error) {
    if (isDatabaseOutage(error)) throw error;
    return error;
  }
  for (const store of events) store();
  return undefined;
}
