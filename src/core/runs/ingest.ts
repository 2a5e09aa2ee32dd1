import { and, getTableColumns, sql } from 'drizzle-orm';
import { warningEvent } from '../../engines/events.ts';
import { messageOf } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { among } from '../../system/db/among.ts';
import { attempt, type Tx } from '../../system/db/store.ts';
import { flush } from '../../system/home/durable.ts';
import type { Context } from '../context.ts';
import { filesOf } from './folder.ts';
import { journalSize, readJournal } from './journal-reader.ts';
import type { JournalEvent } from './protocol.ts';
import type { Effects, RunHooks } from './purpose.ts';
import { isLive, subjectOf } from './queue.ts';
import { acceptRemoteEvent } from './remote-events.ts';
import { type Run, runs } from './tables.ts';

export interface Progress {
  runId: string;
  offset: number;
  hasMore: boolean;
}

type Effect = (tx: Tx, run: Run, event: JournalEvent) => Promise<void>;

/** No host may keep the write lock for long, whatever it sends. */
const REMOTE_BATCH_BYTES = 64 * 1024;

// A run's input can be a whole brief, and no effect reads it.
const columns = { ...getTableColumns(runs), input: sql<unknown>`null` };

/**
 * Stores the next events of these runs, their effects and the new offsets, all in one transaction. The offset that is
 * read from is the stored one, so whatever crashes and whenever, each event is stored once. With `onFault`, which is
 * slower, an effect that fails for good goes to that and stops nothing else.
 */
export async function ingest(
  { store, home }: Pick<Context, 'store' | 'home'>,
  effects: Effects[],
  runIds: string[],
  onFault?: RunHooks['onFault'],
): Promise<Progress[]> {
  // Only what is on disk is stored, so that no power cut leaves a journal shorter than its stored offset.
  const sizes = new Map(runIds.map((id) => [id, journalSize(filesOf(home, id).journal)]));
  await flush(...runIds.map((id) => filesOf(home, id).journal));
  return store.transact(async (tx) => {
    const progress: Progress[] = [];
    const live = and(isLive, sql`${runs.id} = ${among(runIds)}`);
    for (const run of await tx.db.select(columns).from(runs).where(live)) {
      const { journal } = filesOf(home, run.id);
      const { lines, offset, hasMore } = readJournal(
        journal,
        run.journalOffset,
        sizes.get(run.id),
        run.machine ? REMOTE_BATCH_BYTES : undefined,
      );
      for (const line of lines) {
        const event = run.machine === null ? storeLine(tx, run, line) : await storeRemoteLine(tx, run, line);
        for (const table of effects) {
          const effect = event && Object.hasOwn(table, event.type) && (table[event.type] as Effect);
          if (effect) await (onFault ? applyCarefully(effect, tx, run, event, onFault) : effect(tx, run, event));
        }
      }
      progress.push({ runId: run.id, offset, hasMore });
    }
    await tx.db.execute(sql`
      update runs set journal_offset = moved.next
      from unnest(${sql.param(progress.map((one) => one.runId))}::text[], ${sql.param(progress.map((one) => one.offset))}::bigint[])
        as moved (id, next)
      where runs.id = moved.id`);
    return progress;
  });
}

/** An effect that fails would fail again at every try, and hold up all the events that follow it. */
async function applyCarefully(effect: Effect, tx: Tx, run: Run, event: JournalEvent, onFault: RunHooks['onFault']) {
  const error = await attempt(tx, (inner) => effect(inner, run, event));
  if (error)
    await onFault(tx, run, `muxcrew could not store a ${event.type} event of its run: ${messageOf(error)}`, []);
}

function storeLine(tx: Tx, run: Run, line: string): JournalEvent | undefined {
  const event = line.startsWith('{') ? parseObject(line) : undefined;
  if (typeof event?.type === 'string' && /^[\w.-]+$/.test(event.type)) {
    tx.append({ jobId: run.jobId, runId: run.id, type: event.type, json: line });
    return event as JournalEvent;
  }
  tx.emit(subjectOf(run), warningEvent(`A damaged line of the journal was skipped: ${shorten(line, 200)}`));
  return undefined;
}

async function storeRemoteLine(tx: Tx, run: Run, line: string): Promise<JournalEvent | undefined> {
  const event = await acceptRemoteEvent(tx.db, run, parseObject(line) ?? {});
  // Its files are fetched before a line that begins so, and that is the only end which counts.
  const isFit = event && (event.type !== 'runner.ended' || line.startsWith('{"type":"runner.ended"'));
  if (isFit) tx.append({ jobId: run.jobId, runId: run.id, type: event.type, json: JSON.stringify(event) });
  else
    tx.emit(
      subjectOf(run),
      warningEvent(`A line from its host is no event of a run, and was skipped: ${shorten(line, 200)}`),
    );
  return isFit ? event : undefined;
}
