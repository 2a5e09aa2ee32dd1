import { destination, type Logger, pino, stdTimeFunctions } from 'pino';

const MOST_UNWRITTEN_BYTES = 1024 * 1024;

/** Writes to stdout, which is the home's log. On a full disk, lines wait in memory and then are dropped. */
export function openLog(): Logger {
  const file = destination({ fd: 1, sync: true, maxLength: MOST_UNWRITTEN_BYTES });
  file.on('error', () => {});
  return pino({ base: { pid: process.pid }, timestamp: stdTimeFunctions.isoTime }, file);
}
