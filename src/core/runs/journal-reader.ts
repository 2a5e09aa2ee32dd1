import { closeSync, openSync, readSync, statSync } from 'node:fs';

/** How much of one journal goes into one transaction, unless a single line is longer. */
const BATCH_BYTES = 2 * 1024 * 1024;

export interface JournalBatch {
  lines: string[];
  /** Where the next batch starts. */
  offset: number;
  hasMore: boolean;
}

/** The complete lines from a byte offset on. A line that is still being written is left for later. */
export function readJournal(file: string, from: number, to = journalSize(file), most = BATCH_BYTES): JournalBatch {
  const unread = to - from;
  if (unread <= 0) return { lines: [], offset: from, hasMore: false };
  const buffer = Buffer.allocUnsafe(Math.min(unread, most));
  const descriptor = openSync(file, 'r');
  const length = readSync(descriptor, buffer, 0, buffer.length, from);
  closeSync(descriptor);
  const end = buffer.subarray(0, length).lastIndexOf('\n');
  const hasMore = unread > most;
  if (end === -1) return hasMore ? readJournal(file, from, to, most * 4) : { lines: [], offset: from, hasMore };
  return { lines: buffer.toString('utf8', 0, end).split('\n'), offset: from + end + 1, hasMore };
}

export function journalSize(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}
