import { basename } from 'node:path';
import type { Output } from '../../src/clients/shared/client.ts';
import { PLATFORMS } from '../../src/daemon/bot-supervisor/platforms.ts';
import { firstLine } from '../../src/lib/text/clip.ts';
import { cost, describeSize } from '../../src/lib/text/quantities.ts';
import type { Bot } from './bot.ts';
import { maskAndFit, type Post } from './mask-and-fit.ts';
import { type Place, Rejection } from './platform.ts';
import { publish } from './publish.ts';

export type Job = Output<'jobs.get'>;

const MARKS: Record<Job['state'], string> = {
  backlog: '○',
  queued: '○',
  running: '●',
  waiting: '!',
  checking: '●',
  review: '◆',
  merging: '●',
  done: '✓',
  failed: '✗',
  cancelled: '–',
};

export function statusOf(job: Job): Post {
  const { id, state, title, project, agent, engine, spend, diffSize, reason } = job;
  const facts = [
    state,
    basename(project),
    agent ? `@${agent}` : engine,
    spend.usd === null ? 'cost unknown' : cost(spend),
    diffSize && describeSize(diffSize),
  ];
  return {
    key: `job ${id}`,
    title: `${MARKS[state]} ${title}`,
    body: facts.filter(Boolean).join(' · '),
    notes: reason ? [state === 'waiting' ? reason : firstLine(reason)] : [],
  };
}

/** Which channel is a project's, and which thread is a job's. */
export class Places {
  /** Chats that are being started. Their first words can come before their place is stored. */
  readonly starting = new Set<Promise<unknown>>();
  private readonly bot: Bot;

  constructor(bot: Bot) {
    this.bot = bot;
  }

  async channelOf(project: string | undefined): Promise<Place> {
    const { channels, channel: usual } = await this.bot.settings();
    const channel = channels?.[project ?? ''] ?? usual;
    if (!channel) throw new Rejection('refused', 'there is no channel to post in');
    return { channel };
  }

  /** The project of a channel: the one that is mapped to it, or else the only one that there is. */
  async projectOf(channel: string): Promise<string | undefined> {
    const [{ channels = {} }, projects] = await Promise.all([this.bot.settings(), this.bot.call('projects.list', {})]);
    const mapped = Object.keys(channels).filter((path) => channels[path] === channel);
    const candidates = mapped.length > 0 ? mapped : projects.map(({ path }) => path);
    return candidates.length === 1 ? candidates[0] : undefined;
  }

  /** Brings a job's status message up to date, and gives the thread under it. */
  async showStatus(job: Job): Promise<Place> {
    const status = statusOf(job);
    const { place, id } = await publish(this.bot, status, () => this.channelOf(job.project));
    const known = await this.bot.recall<Place & { under?: string }>(`place ${job.id}`);
    if (known?.under === id) return known;
    const thread = await this.bot.platform.openThread(place, id, await this.nameFrom(job.title));
    if (thread.thread) await this.bot.keep(keyOf(thread), { jobId: job.id });
    await this.bot.keep(`place ${job.id}`, { ...thread, under: id });
    return thread;
  }

  /** Where to speak of a job. A chat that was not started here has no thread, and uses its project's channel. */
  async threadOf(job: Job): Promise<Place> {
    if (job.kind === 'job') return (await this.bot.recall<Place>(`place ${job.id}`)) ?? this.showStatus(job);
    if (job.parentId) return this.threadOf(await this.bot.call('jobs.get', { id: job.parentId }));
    return (await this.ofChat(job.id)) ?? this.channelOf(job.project);
  }

  async ofChat(id: string): Promise<Place | undefined> {
    await Promise.allSettled(this.starting);
    return this.bot.recall<Place>(`chat ${id}`);
  }

  /** A chat that was started on another platform stays there: it may be in direct messages. */
  async isElsewhere({ id, kind }: Job): Promise<boolean> {
    const others = kind === 'chat' ? PLATFORMS.filter((platform) => platform !== this.bot.name) : [];
    const places = others.map((platform) => this.bot.call('bots.recall', { platform, key: `chat ${id}` }));
    return (await Promise.all(places)).some(Boolean);
  }

  /** A chat in a channel has a thread. The id of a direct conversation in Slack starts with D. */
  async isPrivate({ id, kind, parentId }: Job): Promise<boolean> {
    const place = (await this.ofChat(id)) ?? (parentId && kind !== 'job' ? await this.ofChat(parentId) : undefined);
    return place !== undefined && (!place.thread || place.channel.startsWith('D'));
  }

  /** Direct messages are one chat, in a thread too, unless that is a job's or a report's. */
  async ofDirectMessage(place: Place): Promise<Place> {
    const isTaken = place.thread && ((await this.jobAt(place)) || (await this.reporterAt(place)));
    return isTaken ? place : { channel: place.channel };
  }

  async bindChat(id: string, place: Place): Promise<void> {
    await this.bot.keep(`chat ${id}`, place);
    await this.bot.keep(keyOf(place), { jobId: id });
  }

  /** Opens a thread under a routine's report, in which the routine can be spoken to. */
  async bindReport(jobId: string, { place, id }: { place: Place; id: string }, title: string): Promise<void> {
    const thread = await this.bot.platform.openThread(place, id, await this.nameFrom(title));
    if (thread.thread) await this.bot.keep(keyOf(thread, 'report'), { jobId });
  }

  async reporterAt(place: Place): Promise<string | undefined> {
    return (await this.bot.recall<{ jobId: string }>(keyOf(place, 'report')))?.jobId;
  }

  private async nameFrom(title: string): Promise<string> {
    return (await maskAndFit(this.bot.platform, { key: '', title })).title;
  }

  async jobAt(place: Place): Promise<string | undefined> {
    return (await this.bot.recall<{ jobId: string }>(keyOf(place)))?.jobId;
  }
}

function keyOf({ channel, thread = '' }: Place, kind: 'thread' | 'report' = 'thread'): string {
  return `${kind} ${channel} ${thread}`;
}
