// A journal on another machine is copied byte for byte into its run's folder here, and stored from there like any other.

import { appendFileSync, truncateSync } from 'node:fs';
import type { Duplex } from 'node:stream';
import { isDiskFull, messageOf, Refusal } from '../../lib/refusal.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import { MachineAway } from '../hosts/machine.ts';
import type { RemoteMachine } from '../hosts/remote-machine.ts';
import { journalSize } from './journal-reader.ts';
import type { Exit } from './protocol.ts';

const LONGEST_LINE_BYTES = 64 * 1024 * 1024;
const LONGEST_JOURNAL_BYTES = 4 * 1024 ** 3;
const NEWLINE = 0x0a;

/** A runner writes an event's type first. */
const CHECKPOINT = Buffer.from('{"type":"checkpoint"');
const END = Buffer.from('{"type":"runner.ended"');

const CAUSES = {
  killed: 'its runner was killed',
  rebooted: 'its host was restarted',
  lost: 'its host no longer has it',
};

interface Copy {
  runId: string;
  file: string;
  /** Brings the run's files here. */
  fetchFiles(hasSucceeded: boolean): Promise<void>;
  onGrowth(): void;
  signal: AbortSignal;
}

/** What is past the stored offset may be what a power cut has left. */
export function rewindCopy(file: string, storedOffset: number): void {
  if (journalSize(file) > storedOffset) truncateSync(file, storedOffset);
}

/**
 * Copies until the runner is gone, and gives the run's end for the case that the journal has none. A line that tells of
 * a checkpoint or of the end is written only once the files are here, so whatever follows from it finds them.
 */
export async function copyJournal({ worker }: RemoteMachine, copy: Copy): Promise<Exit> {
  const { runId, file, signal } = copy;
  let offset = journalSize(file);
  const { stream } = await worker.open('journal', { runId, offset });
  const hangUp = () => stream.destroy();
  if (signal.aborted) hangUp();
  signal.addEventListener('abort', hangUp);
  try {
    for await (const lines of wholeLinesOf(stream)) {
      const failure = await appendLines(lines, copy);
      if (failure) return failure;
      offset += lines.length;
      if (offset > LONGEST_JOURNAL_BYTES) return faultOf('its journal is over the limit of 4 GB');
    }
  } catch (error) {
    if (error instanceof Refusal && error.code === 'invalid') return faultOf(error.message);
    throw worker.isOpen ? error : worker.explain(error);
  } finally {
    signal.removeEventListener('abort', hangUp);
    hangUp();
  }
  signal.throwIfAborted();
  const end = await worker.call('endOfJournal', { runId, offset });
  if (!end || end.bytes > offset) throw new Error('a journal was cut short');
  return (await fetchAtEnd(copy, false)) ?? { outcome: 'interrupted', message: CAUSES[end.cause] };
}

const faultOf = (message: string): Exit => ({ outcome: 'failed', cause: 'error', message });

const willPass = (error: unknown) => error instanceof MachineAway || isDatabaseOutage(error) || isDiskFull(error);

/** Work whose files are not here must not be handed in, so a failure to fetch them is the run's. */
async function fetchAtEnd({ fetchFiles }: Copy, hasSucceeded: boolean): Promise<Exit | undefined> {
  try {
    await fetchFiles(hasSucceeded);
    return undefined;
  } catch (error) {
    if (willPass(error)) throw error;
    return faultOf(`Its files could not be fetched, and are still on its host. ${messageOf(error)}`);
  }
}

async function appendLines(lines: Buffer, copy: Copy): Promise<Exit | undefined> {
  function append(bytes: Buffer): void {
    copy.signal.throwIfAborted();
    if (bytes.length === 0) return;
    appendFileSync(copy.file, bytes, { mode: 0o600 });
    copy.onGrowth();
  }
  const [end, checkpoint] = [startOfLine(lines, END), startOfLine(lines, CHECKPOINT)];
  const first = Math.min(end, checkpoint);
  append(lines.subarray(0, first));
  if (end < lines.length) {
    const event = parseObject(lines.toString('utf8', end, lines.indexOf(NEWLINE, end)));
    const hasSucceeded = Object(event?.exit).outcome === 'succeeded';
    const fault = await fetchAtEnd(copy, hasSucceeded);
    // After any other end, the job's next run fetches them.
    const exit = hasSucceeded ? fault : undefined;
    append(lines.subarray(first, exit ? end : undefined));
    // The rest of that line has the messages that the agent never read.
    if (exit) append(Buffer.from(`${JSON.stringify({ ...event, exit })}\n`));
    return exit;
  }
  // The next fetch makes up for one that fails.
  if (checkpoint < lines.length)
    await copy.fetchFiles(false).catch((error) => error instanceof MachineAway && Promise.reject(error));
  append(lines.subarray(first));
  return undefined;
}

/** Where the first line with this start is, or else the end. */
function startOfLine(lines: Buffer, start: Buffer): number {
  for (let at = lines.indexOf(start); at !== -1; at = lines.indexOf(start, at + 1))
    if (at === 0 || lines[at - 1] === NEWLINE) return at;
  return lines.length;
}

async function* wholeLinesOf(stream: Duplex): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      yield Buffer.concat([...held, chunk.subarray(0, end)]);
      [held, bytes] = [[], 0];
    }
    held.push(chunk.subarray(end));
    bytes += chunk.length - end;
    if (bytes > LONGEST_LINE_BYTES) throw new Refusal('invalid', 'a line of its journal is over the limit of 64 MB');
  }
}
