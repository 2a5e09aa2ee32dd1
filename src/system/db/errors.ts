import { DrizzleQueryError } from 'drizzle-orm';
import postgres from 'postgres';
import { errorCode } from '../../lib/refusal.ts';

/** The classes of error that pass: a lost connection, a deadlock, a full disk, a lock, a shutdown, a standby, a failed read. */
const PASSING_CODES = /^(08|28|40|53|55|57|58|25006|3D000)/;

/** A fault that says nothing about a job, so that whatever met it waits and tries again. A query that is refused for good is none. */
export function isDatabaseOutage(error: unknown): boolean {
  if (error instanceof postgres.PostgresError) return PASSING_CODES.test(error.code);
  if (error instanceof DrizzleQueryError)
    return !(error.cause instanceof postgres.PostgresError) || isDatabaseOutage(error.cause);
  const isSocketError = /^(CONNECT|ECONN|EPIPE|ETIMEDOUT)/.test(errorCode(error) ?? '');
  return isSocketError || (error as NodeJS.ErrnoException | undefined)?.syscall === 'connect';
}
