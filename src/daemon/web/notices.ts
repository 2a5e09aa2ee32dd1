import { unescape as unescapeUrl } from 'node:querystring';
import { setTimeout as sleep } from 'node:timers/promises';
import { and, eq, gt, inArray, sql } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import { findDecision } from '../../core/decisions/answer.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { maskSecrets } from '../../lib/secrets/find.ts';
import { shorten } from '../../lib/text/clip.ts';
import { lastSeq } from '../../system/db/events.ts';
import type { EventRow } from '../../system/db/store.ts';
import { events } from '../../system/db/tables.ts';
import { getJob } from '../../work/jobs/find.ts';
import type { StreamedEvent } from '../events.ts';
import { noticeCursors } from '../notices/tables.ts';
import type { WebContext } from './listener.ts';

export const TARGETS = ['ntfy', 'webhook'] as const;
type Target = (typeof TARGETS)[number];

export interface Notice {
  /** The same each time that it is sent, so that a receiver can drop a repeat. */
  id: string;
  kind: string;
  title: string;
  message: string;
  path: string;
}

const TYPES = ['decision.opened', 'job.state', 'cap.warning', 'routine.reported', 'plugin.notice'];
const SEND_MS = 10_000;
const LONGEST_PAUSE_MS = 60_000;

/** Tells ntfy and a webhook what needs the person. Each has a stored cursor, so an outage only delays its notices. */
export function startNotices(context: WebContext): Stoppable {
  const { store, log } = context;
  const stopping = new AbortController();
  const failures = { ntfy: 0, webhook: 0 };
  const sender = createWorker(
    async (target: Target) => {
      try {
        await catchUp(context, target);
        failures[target] = 0;
      } catch (error) {
        if (failures[target] === 0) log.warn({ target, error: messageOf(error) }, 'notices: will try again');
        await sleep(Math.min(LONGEST_PAUSE_MS, 250 * 2 ** failures[target]++), undefined, { signal: stopping.signal });
        throw error;
      }
    },
    () => {},
  );
  const wake = () => TARGETS.map((target) => sender.wake(target));
  const matters = ({ type, json }: EventRow) =>
    type === 'config.changed' || (TYPES.includes(type) && (type !== 'job.state' || json.includes('"state":"failed"')));
  const unlisten = store.listen((rows) => rows.some(matters) && wake());
  wake();
  return {
    stop() {
      unlisten();
      stopping.abort();
      return sender.stop();
    },
  };
}

async function catchUp(context: WebContext, target: Target): Promise<void> {
  const { store, config } = context;
  const own = eq(noticeCursors.target, target);
  const [cursor] = await store.db.select().from(noticeCursors).where(own);
  const advance = (seq: number) =>
    store.transact(({ db }) =>
      db
        .insert(noticeCursors)
        .values({ target, seq })
        .onConflictDoUpdate({ target: noticeCursors.target, set: { seq } }),
    );
  if (!(await config.current()).notices?.[target])
    return void (cursor && (await store.transact(({ db }) => db.delete(noticeCursors).where(own))));

  const end = await lastSeq(store.db);
  const rows = cursor
    ? await store.db
        .select()
        .from(events)
        .where(and(gt(events.seq, cursor.seq), sql`${events.seq} <= ${end}`, inArray(events.type, TYPES)))
        .orderBy(events.seq)
    : [];
  for (const { seq, jobId, json } of rows) {
    const notice = await noticeOf(context, { ...JSON.parse(json), seq, jobId });
    if (!notice) continue;
    await sendNotice(context, target, notice);
    await advance(seq);
  }
  await advance(end);
}

/** It says what there is and where, and leaves commands, plans and reports to the page. */
async function noticeOf({ store: { db } }: Context, event: StreamedEvent): Promise<Notice | undefined> {
  const { seq, jobId } = event;
  const id = String(seq);
  const titleOfJob = async () => (jobId ? (await getJob(db, jobId)).title : 'muxcrew');
  if (event.type === 'cap.warning') return { id, kind: 'cap', title: 'Spend', message: event.text, path: '/spend' };
  if (event.type === 'plugin.notice')
    return { id, kind: 'plugin', title: event.name, message: event.text, path: '/apps' };
  if (event.type === 'routine.reported') {
    const message = event.hasFailed ? 'The routine has failed.' : 'The routine has reported.';
    return { id, kind: 'routine', title: event.name, message, path: '/' };
  }
  if (event.type === 'job.state' && event.state === 'failed' && jobId && (await getJob(db, jobId)).kind === 'job')
    return { id, kind: 'failure', title: await titleOfJob(), message: 'The job has failed.', path: `/jobs/${jobId}` };
  if (event.type !== 'decision.opened') return undefined;
  const { state, kind, card } = await findDecision(db, event.decisionId);
  return state === 'open'
    ? { id, kind, title: await titleOfJob(), message: card.title, path: `/inbox/${event.decisionId}` }
    : undefined;
}

export async function sendNotice(context: WebContext, target: Target, { path, ...notice }: Notice): Promise<void> {
  const address = new URL((await context.config.current()).notices?.[target] ?? '');
  const url = `${(await context.page.status(context)).url ?? ''}${path}`;
  const [title = '', message = ''] = await Promise.all(
    [notice.title, notice.message].map(async (text) => shorten(await maskSecrets(text), 200)),
  );
  if (target === 'ntfy')
    for (const [name, value] of Object.entries({ title, click: url })) address.searchParams.set(name, value);
  const headers = new Headers(target === 'webhook' ? { 'content-type': 'application/json' } : {});
  // fetch refuses an address that holds a login.
  if (address.username || address.password) {
    const login = Buffer.from(unescapeUrl(`${address.username}:${address.password}`));
    headers.set('authorization', `Basic ${login.toString('base64')}`);
    Object.assign(address, { username: '', password: '' });
  }
  const body = target === 'ntfy' ? message : JSON.stringify({ ...notice, title, message, url });
  const response = await fetch(address, {
    method: 'POST',
    redirect: 'manual',
    signal: AbortSignal.timeout(SEND_MS),
    headers,
    body,
  }).catch((error) => {
    throw new Refusal('unavailable', `${address.host} cannot be reached: ${messageOf(error.cause ?? error)}`);
  });
  await response.body?.cancel();
  if (!response.ok)
    throw new Refusal('unavailable', `${address.host} answered ${response.status}. Check notices.${target}.`);
}
