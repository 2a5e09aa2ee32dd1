import { basename } from 'node:path';
import type { StreamedEvent } from '../../src/clients/shared/client.ts';
import { digestOf } from '../../src/lib/digest.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import type { Bot } from './bot.ts';
import type { Post } from './mask-and-fit.ts';
import { whomToMention } from './mentions.ts';
import type { Job, Places } from './places.ts';
import type { Place } from './platform.ts';
import { publish } from './publish.ts';
import { showCard } from './show-card.ts';

/** A message still to be posted or updated. A status or a card is read afresh when it is sent. */
export type Delivery = { key: string } & (
  | { type: 'status' | 'warnings' | 'summary'; id: string }
  | { type: 'card'; id: string; isAskedFor?: boolean }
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
      /** It mentions the approvers who want to hear at once. */
      calls?: boolean;
      /** It matters beyond its job, so it goes to the channel if that job has no thread. */
      isGeneral?: boolean;
    }
);

/** How a job ends without a merge card, which would have shown its agent's last words. */
const UNREVIEWED = ['no-changes', 'edited-in-place'];

export const cardDelivery = (id: string): Delivery => ({ key: `decision ${id}`, type: 'card', id });
export const statusDelivery = (id: string): Delivery => ({ key: `job ${id}`, type: 'status', id });

export function deliveriesFor(event: StreamedEvent): Delivery[] {
  const jobId = event.jobId ?? undefined;
  const note = (post: Omit<Post, 'key'>, more: object = {}): Delivery[] => [
    { key: `note ${event.seq}`, type: 'note', post, jobId, ...more },
  ];
  const status = jobId ? [statusDelivery(jobId)] : [];
  switch (event.type) {
    case 'decision.opened':
    case 'decision.changed':
    case 'decision.answered':
    case 'decision.voided':
    case 'decision.settled':
      return [cardDelivery(event.decisionId)];
    case 'job.edited':
    case 'job.host':
    // A job that was cancelled learns its last cost here.
    case 'run.ended':
      return status;
    case 'job.conflicts':
    case 'review.changed':
      return jobId ? [...status, { key: `warnings ${jobId}`, type: 'warnings', id: jobId }] : [];
    case 'job.state':
      return [
        ...status,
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
      return note({ title: event.name, body: event.text }, { isGeneral: true });
    case 'cap.warning':
      return note(
        { title: 'Spend', body: event.text },
        { calls: true, isGeneral: event.kind !== 'job', ...(event.kind === 'day' && { jobId: undefined }) },
      );
    case 'routine.reported': {
      // A failure has a card.
      if (event.hasFailed) return [];
      const title = `${event.name} · ${basename(event.project)}`;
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

/** Gives the time at which to perform it again, if part of it has to wait. */
export async function performDelivery(bot: Bot, places: Places, delivery: Delivery): Promise<number | undefined> {
  if (delivery.type === 'card') return showCard(bot, places, delivery.id, delivery.isAskedFor);
  if (delivery.type === 'note') await sendNote(bot, places, delivery);
  else if (delivery.type === 'report') await sendReport(bot, places, delivery);
  else if (delivery.type === 'answer') await sendAnswer(bot, places, delivery);
  else await sendNews(bot, places, delivery);
  return undefined;
}

async function sendNews(bot: Bot, places: Places, { key, type, id }: Extract<Delivery, { id: string }>): Promise<void> {
  const job = await bot.call('jobs.get', { id });
  if (job.kind !== 'job' || !(await places.isFollowed(job))) return;
  if (type === 'summary') return sendSummary(bot, places, key, job);
  if (type === 'warnings') {
    for (const { id, kind } of job.decisions) if (kind === 'merge') await showCard(bot, places, id);
    return;
  }
  // A job that never left the backlog is no news.
  if (job.runs.length > 0 || job.state === 'failed' || (await bot.recall(key))) await places.showStatus(job);
}

/** Unless a card has quoted these words already. */
async function sendSummary(bot: Bot, places: Places, key: string, job: Job): Promise<void> {
  const quoted = await bot.recall<{ digest: string }>(`quoted ${job.id}`);
  if (job.summary?.trim() && quoted?.digest !== digestOf(job.summary))
    await places.postAbout(job, { key, title: '', body: job.summary, format: 'markdown' });
}

async function sendNote(bot: Bot, places: Places, delivery: Extract<Delivery, { type: 'note' }>): Promise<void> {
  const { key, jobId, project, place, isReply, isGeneral, calls } = delivery;
  if (isReply && !(jobId && (await places.ofChat(jobId)))) return;
  const job = jobId === undefined ? undefined : await bot.call('jobs.get', { id: jobId });
  const isFollowed = job && (await places.isFollowed(job));
  if (job && !isFollowed && !isGeneral) return;
  const post: Post = { ...delivery.post, key };
  if (calls) post.notify = (await whomToMention(bot, job && (await places.starterOf(job)))).now;
  if (job && (calls || !isFollowed)) post.about = `${basename(job.project)} · ${shorten(job.title, 80)}`;
  if (place) await publish(bot, post, async () => place);
  else await places.postAbout(isFollowed ? job : (job?.project ?? project), post);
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
  await places.postAbout(job, { key, title: '', body: text, format: 'markdown' }, place);
}
