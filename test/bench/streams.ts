import { appendFileSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { filesOf } from '../../src/core/runs/folder.ts';
import { WAKE_SIGNAL } from '../../src/core/runs/protocol.ts';
import { newId } from '../../src/lib/ids.ts';
import { connect } from '../../src/system/db/open.ts';
import { claim } from '../../src/system/process/claim.ts';
import { eventually } from '../support/sandbox.ts';
import { alternate, percentile, report, timed } from './report.ts';

export const line = (fields) =>
  JSON.stringify({ type: 'message', role: 'assistant', text: 'word '.repeat(190), at: new Date(), ...fields });

process.on(WAKE_SIGNAL, () => {});

/** Runs that the daemon follows, whose journals this process writes in place of a runner. */
export async function openJournals(box, count, ids = Array.from({ length: count }, () => newId(12))) {
  for (const id of ids) {
    mkdirSync(join(box.home.runs, id));
    writeFileSync(filesOf(box.home, id).spec, '{}');
    claim(filesOf(box.home, id).claim);
  }
  await box.query(
    `insert into runs (id, job_id, purpose, input, state, position) select id, id, 'work', 'null', 'running', 0 from unnest('{${ids}}'::text[]) as id`,
  );
  await box.api.call('config.set', { key: 'max_concurrent', value: '3' });
  return ids.map((id) => ({ id, journal: filesOf(box.home, id).journal }));
}

/** From a journal on disk to committed rows, against the same rows sent as plain INSERTs of 500. */
export async function benchIngest(box) {
  const lines = Array.from({ length: 50_000 }, (_, index) => line({ index }));
  const text = `${lines.join('\n')}\n`;
  const sql = connect(box.home, undefined, { max: 1 });

  async function ours() {
    const [{ id, journal }] = await openJournals(box, 1);
    writeFileSync(box.home.root.concat('/whole'), text);
    return timed(async () => {
      renameSync(box.home.root.concat('/whole'), journal);
      await eventually(
        async () =>
          Number((await sql`select journal_offset from runs where id = ${id}`)[0].journal_offset) === text.length,
      );
    });
  }
  const raw = () =>
    timed(async () => {
      for (let at = 0; at < lines.length; at += 500) {
        await sql`insert into events ${sql(lines.slice(at, at + 500).map((json) => ({ job_id: 'raw', run_id: 'raw', type: 'message', json })))}`;
      }
    });
  const [rawMs, oursMs] = await alternate(5, raw, ours);
  const rate = (ms) => Math.round((lines.length / ms) * 1000);
  report(
    'ingest against batched INSERT',
    rawMs / oursMs,
    '×',
    { atLeast: 0.7 },
    `${rate(oursMs)} against ${rate(rawMs)} events/s of 1 KB`,
  );
  await sql.end();
}

/** From the write to a journal until a subscriber of the event stream has parsed the event. */
export async function benchLatency(box) {
  const [streams, perSecond, seconds] = [await openJournals(box, 50), 20, 10];
  const total = streams.length * perSecond * seconds;
  const [{ after }] = await box.query('select max(seq)::int as after from events');
  const delays = [];
  const listening = (async () => {
    for await (const events of box.api.events({ after })) {
      for (const { writtenAt } of events) if (writtenAt) delays.push(performance.now() - writtenAt);
      if (delays.length === total) return;
    }
  })();
  const start = performance.now() + 200;
  await Promise.all(
    streams.map(async ({ journal }, index) => {
      for (let tick = 0; tick < perSecond * seconds; tick++) {
        await sleep(Math.max(1, start + ((tick + index / streams.length) * 1000) / perSecond - performance.now()));
        appendFileSync(journal, `${line({ writtenAt: performance.now() })}\n`);
      }
    }),
  );
  await listening;
  report(
    '50 streams at 20 events/s, p99',
    percentile(delays, 99),
    ' ms',
    { atMost: 50 },
    `p50 ${percentile(delays, 50).toFixed(1)} ms, ${total} events`,
  );
}
