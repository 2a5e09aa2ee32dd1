import { basename } from 'node:path';
import type { StreamedEvent } from '../../src/clients/shared/client.ts';
import { maskSecrets } from '../../src/lib/secrets/find.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import type { Bot } from './bot.ts';
import { cardOf } from './decision-card.ts';
import type { Post } from './mask-and-fit.ts';
import type { Job, Places } from './places.ts';
import { type Place, Rejection } from './platform.ts';
import { publish, type Sent } from './publish.ts';

/** A message still to be posted or updated. A status or a card is read afresh when it is sent. */
export type Delivery = { key: string } & (
  | { type: 'status' | 'card' | 'warnings' | 'summary'; id: string }
  | { type: 'report'; post: Omit<Post, 'key'>; jobId: string; project: string }
  /** A routine's words to whoever spoke to it under a report. */
  | { type: 'answer'; text: string; jobId: string }
  /** `isReply` is for what an agent says, which only a chat that was started here passes on. */
  | {
      type: 'note';
      post: Omit<Post, 'key'>;
      jobId?: string;
      project?: string;
      place?: Place;
      isReply?: boolean;
      isFailure?: boolean;
      /** It mentions the approvers. */
      calls?: boolean;
    }
);

/** How a job ends without a merge card, which would have shown its agent's last words. */
const UNREVIEWED = ['no-changes', 'edited-in-place'];

export const cardDelivery = (id: string): Delivery => ({ key: `decision ${id}`, type: 'card', id });

export function deliveriesFor(event: StreamedEvent): Delivery[] {
  const jobId = event.jobId ?? undefined;
  const note = (post: Omit<Post, 'key'>, more: object = {}): Delivery[] => [
    { key: `note ${event.seq}`, type: 'note', post, jobId, ...more },
  ];
  const status: Delivery[] = jobId ? [{ key: `job ${jobId}`, type: 'status', id: jobId }] : [];
  switch (event.type) {
    case 'decision.opened':
    case 'decision.answered':
    case 'decision.voided':
    case 'decision.settled':
      return [cardDelivery(event.decisionId)];
    case 'job.edited':
    // A job that was cancelled learns its last cost here.
    case 'run.ended':
      return status;
    case 'job.conflicts':
    case 'review.changed':
      return jobId ? [...status, { key: `warnings ${jobId}`, type: 'warnings', id: jobId }] : [];
    case 'job.state':
      return [
        ...status,
        ...(event.state === 'failed'
          ? note({ title: 'It has failed', body: event.reason ?? '' }, { calls: true, isFailure: true })
          : []),
        ...(event.state === 'done' && jobId && UNREVIEWED.includes(event.status?.kind ?? '')
          ? [{ key: `summary ${jobId}`, type: 'summary' as const, id: jobId }]
          : []),
      ];
    case 'job.commented':
      return event.by === 'person'
        ? []
        : note({ title: event.by === 'agent' ? `@${event.author}` : '', body: event.text, format: 'markdown' });
    case 'turn.ended':
      return event.result?.outcome === 'succeeded' && event.result.text
        ? note({ title: '', body: String(event.result.text), format: 'markdown' }, { isReply: true })
        : [];
    case 'plugin.notice':
      return note({ title: event.name, body: event.text });
    case 'cap.warning':
      return note(
        { title: 'Spend', body: event.text },
        { calls: true, ...(event.kind === 'day' && { jobId: undefined }) },
      );
    case 'routine.reported': {
      const title = `${event.name}${event.hasFailed ? ' has failed' : ''} · ${basename(event.project)}`;
      const post = { title, body: event.text, format: 'markdown' as const };
      if (!jobId) return note(post, { project: event.project });
      return [{ key: `note ${event.seq}`, type: 'report', post, jobId, project: event.project }];
    }
    case 'routine.answered':
      return jobId ? [{ key: `note ${event.seq}`, type: 'answer', text: event.text, jobId }] : [];
    default:
      return [];
  }
}

export async function performDelivery(bot: Bot, places: Places, delivery: Delivery): Promise<void> {
  if (delivery.type === 'note') return sendNote(bot, places, delivery);
  if (delivery.type === 'report') return sendReport(bot, places, delivery);
  if (delivery.type === 'answer') return sendAnswer(bot, places, delivery);
  if (delivery.type === 'card') return showCard(bot, places, delivery.id);
  const job = await bot.call('jobs.get', { id: delivery.id });
  if (delivery.type === 'summary') {
    const post = { key: delivery.key, title: '', body: job.summary ?? '', format: 'markdown' as const };
    if (job.kind === 'job' && post.body.trim()) await inThread(bot, places, post, job);
    return;
  }
  if (delivery.type === 'warnings') {
    for (const { id, kind } of job.decisions) if (kind === 'merge') await showCard(bot, places, id);
    return;
  }
  // A job that never left the backlog is no news.
  const isNews = job.runs.length > 0 || job.state === 'failed' || (await bot.recall(delivery.key)) !== undefined;
  if (job.kind === 'job' && isNews) await places.showStatus(job);
}

async function showCard(bot: Bot, places: Places, id: string): Promise<void> {
  const [decision, sent, { approvers }] = await Promise.all([
    bot.call('decisions.get', { id }),
    bot.recall<Sent>(`decision ${id}`),
    bot.settings(),
  ]);
  const isOpen = decision.state === 'open';
  if (!isOpen && !sent?.place) return;
  const { jobId, kind, editable } = decision;
  const job = jobId === null ? undefined : await bot.call('jobs.get', { id: jobId });
  // An edit of a masked text would put the mask in its place.
  const canEdit =
    editable !== null && editable.length <= bot.platform.longestInput && (await maskSecrets(editable)) === editable;
  const card = cardOf(decision, job?.title, canEdit);
  const patch =
    kind === 'merge' && job && isOpen && !sent?.id ? (await bot.call('jobs.diff', { id: job.id })).patch : '';
  const post = {
    ...card,
    notify: isOpen ? approvers : [],
    file: patch ? { name: `${jobId}-${id}.diff`, text: patch } : undefined,
  };
  await inThread(bot, places, post, job);
}

async function sendNote(bot: Bot, places: Places, delivery: Extract<Delivery, { type: 'note' }>): Promise<void> {
  const { key, jobId, project, place, isReply, isFailure, calls } = delivery;
  const isOwnChat = jobId !== undefined && (await places.ofChat(jobId)) !== undefined;
  if (isReply && !isOwnChat) return;
  const job = jobId === undefined ? undefined : await bot.call('jobs.get', { id: jobId });
  // Any other thread's failure is told where it was asked for: in a terminal, a comment or a routine's report.
  if (isFailure && job?.kind !== 'job' && !isOwnChat) return;
  const post = { ...delivery.post, key, notify: calls ? (await bot.settings()).approvers : [] };
  // A phone's notification shows only the title.
  if (calls && job) post.title += ` · ${shorten(job.title, 60)}`;
  if (isFailure && job?.kind === 'job')
    post.notes = [`To go on: /muxcrew retry ${job.id}, or mention me here and say how.`];
  if (job) await inThread(bot, places, post, job);
  else await publish(bot, post, async () => place ?? places.channelOf(project));
}

async function sendReport(bot: Bot, places: Places, delivery: Extract<Delivery, { type: 'report' }>): Promise<void> {
  const { key, post, jobId, project } = delivery;
  const notes = ['To answer, mention me in the thread under this.'];
  const sent = await publish(bot, { ...post, key, notes }, () => places.channelOf(project));
  await places.bindReport(jobId, sent, post.title);
}

async function sendAnswer(
  bot: Bot,
  places: Places,
  { key, text, jobId }: Extract<Delivery, { type: 'answer' }>,
): Promise<void> {
  const place = await bot.recall<Place>(`asker ${jobId}`);
  if (!place || !text) return;
  const job = await bot.call('jobs.get', { id: jobId });
  await inThread(bot, places, { key, title: '', body: text, format: 'markdown' }, job, place);
}

async function inThread(bot: Bot, places: Places, post: Post, job: Job | undefined, thread?: Place): Promise<void> {
  if (job && (await places.isElsewhere(job))) return;
  try {
    await publish(bot, post, async () => thread ?? (job ? places.threadOf(job) : places.channelOf(undefined)));
  } catch (error) {
    if (!(error instanceof Rejection) || error.reason === 'busy') throw error;
    if (job && (await places.isPrivate(job))) return;
    // Its thread is gone, or is in a channel that is no longer the bot's.
    await publish(bot, post, () => places.channelOf(job?.project));
  }
}
