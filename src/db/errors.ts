import { DrizzleQueryError } from 'drizzle-orm';
import postgres from 'postgres';
import { errorCode } from '../refusal.ts';

/** A fault of the database says nothing about a job. Whatever met it waits and tries again. */
export function isDatabaseError(error: unknown): boolean {
  if (error instanceof DrizzleQueryError || error instanceof postgres.PostgresError) return true;
  const isSocketError = /^(CONNECT|ECONN|EPIPE|ETIMEDOUT)/.test(errorCode(error) ?? '');
  return isSocketError || (error as NodeJS.ErrnoException | undefined)?.syscall === 'connect';
}
