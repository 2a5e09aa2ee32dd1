import { fdatasyncSync, openSync, writeSync } from 'node:fs';
import { isDiskFull } from '../../src/lib/refusal.ts';

const RETRY_MS = 250;

/**
 * Gives a function that appends all of its data to a file. On a full disk it blocks until there is room. The agent then
 * pauses at its own next line, since nobody reads it, so nothing is lost and nothing happens unrecorded.
 */
export function appender(file: string): (data: string | Buffer, isFlushed?: boolean) => void {
  let descriptor: number | undefined;
  return (data, isFlushed) => {
    const bytes = typeof data === 'string' ? Buffer.from(data) : data;
    for (let written = 0, hasWarned = false; ; ) {
      try {
        descriptor ??= openSync(file, 'a', 0o600);
        written += writeSync(descriptor, bytes, written);
        if (written < bytes.length) continue;
        if (isFlushed) fdatasyncSync(descriptor);
        return;
      } catch (error) {
        if (!isDiskFull(error)) throw error;
        if (!hasWarned) process.stderr.write('\r\nThe disk is full. This goes on when there is room.\r\n');
        hasWarned = true;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
      }
    }
  };
}
