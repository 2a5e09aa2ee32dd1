import { basename } from 'node:path';
import type { Output } from '../../src/clients/shared/client.ts';
import { describePlace } from '../../src/clients/shared/hosts.ts';
import { PLATFORMS } from '../../src/daemon/bot-supervisor/platforms.ts';
import { firstLine } from '../../src/lib/text/clip.ts';
import { cost, describeSize } from '../../src/lib/text/quantities.ts';
import type { Bot } from './bot.ts';
import { maskAndFit, type Post } from './mask-and-fit.ts';
import { waitMsOf } from './mentions.ts';
import { type Place, Rejection } from './platform.ts';
import { publish } from './publish.ts';

export type Job = Output<'jobs.get'>;

interface Begun {
  starter?: string;
}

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
    describePlace(job.host),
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

/** Which channel is a project's, which thread is a job's, and which jobs are spoken of here at all. */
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
  private async threadOf(job: Job): Promise<Place> {
    if (job.kind === 'job') return (await this.bot.recall<Place>(`place ${job.id}`)) ?? this.showStatus(job);
    if (job.parentId) return this.threadOf(await this.bot.call('jobs.get', { id: job.parentId }));
    return (await this.ofChat(job.id)) ?? this.channelOf(job.project);
  }

  /** Posts in a job's thread, or in the channel of a project, given by its folder. */
  async postAbout(subject: Job | string | undefined, post: Post, thread?: Place): Promise<void> {
    const [job, project] = typeof subject === 'object' ? [subject, subject.project] : [undefined, subject];
    if (job?.kind === 'chat' && (await this.isElsewhere(job.id))) return;
    try {
      await publish(this.bot, post, async () => thread ?? (job ? this.threadOf(job) : this.channelOf(project)));
    } catch (error) {
      if (!(error instanceof Rejection) || error.reason === 'busy') throw error;
      if (job && (await this.isPrivate(job))) return;
      // Its thread is gone, or is in a channel that is no longer the bot's.
      await publish(this.bot, post, () => this.channelOf(project));
    }
  }

  /** Has a job's news posted here from now on. `starter` is who began it. */
  async follow(id: string, starter?: string): Promise<void> {
    await this.bot.keep(`begun ${id}`, { starter, ...(await this.bot.recall<Begun>(`begun ${id}`)) });
  }

  /** A job's news is posted if it was begun here, if it has a thread already, or if there is no wait. */
  async isFollowed(job: Job): Promise<boolean> {
    const { id, kind, parentId } = job;
    if ((await waitMsOf(this.bot)) === 0 || (await this.begunHere(job))) return true;
    if (kind === 'job') return (await this.bot.recall(`job ${id}`)) !== undefined;
    if (parentId) return this.isFollowed(await this.bot.call('jobs.get', { id: parentId }));
    return (await this.ofChat(id)) !== undefined;
  }

  /** Who began a job here, by a command or through a chat. */
  async starterOf(job: Job): Promise<string | undefined> {
    return (await this.begunHere(job))?.starter;
  }

  private async begunHere({ id, kind, origin, parentId }: Job): Promise<Begun | undefined> {
    await Promise.allSettled(this.starting);
    const own = await this.bot.recall<Begun>(`begun ${id}`);
    if (own) return own;
    if (kind !== 'job') return parentId ? this.begunHere(await this.bot.call('jobs.get', { id: parentId })) : undefined;
    const filer = origin === 'person' ? null : await this.bot.call('bots.filer', { id });
    return filer && (await this.ofChat(filer)) ? ((await this.bot.recall<Begun>(`begun ${filer}`)) ?? {}) : undefined;
  }

  async ofChat(id: string): Promise<Place | undefined> {
    await Promise.allSettled(this.starting);
    return this.bot.recall<Place>(`chat ${id}`);
  }

  /** A chat that was started on another platform stays there: it may be in direct messages. */
  async isElsewhere(id: string): Promise<boolean> {
    const others = PLATFORMS.filter((platform) => platform !== this.bot.name);
    const places = others.map((platform) => this.bot.call('bots.recall', { platform, key: `chat ${id}` }));
    return (await Promise.all(places)).some(Boolean);
  }

  /** A chat in direct messages is for the person who began it. */
  async isHiddenFrom(user: string, id: string | null): Promise<boolean> {
    if (id === null) return false;
    if (await this.isElsewhere(id)) return true;
    const place = await this.ofChat(id);
    return place !== undefined && isDirect(place) && (await this.bot.recall<Begun>(`begun ${id}`))?.starter !== user;
  }

  private async isPrivate({ id, kind, parentId }: Job): Promise<boolean> {
    const place = (await this.ofChat(id)) ?? (parentId && kind !== 'job' ? await this.ofChat(parentId) : undefined);
    return place !== undefined && isDirect(place);
  }

  /** Direct messages are one chat, in a thread too, unless that is a job's or a report's. */
  async ofDirectMessage(place: Place): Promise<Place> {
    const isTaken = place.thread && ((await this.jobAt(place)) || (await this.reporterAt(place)));
    return isTaken ? place : { channel: place.channel };
  }

  async bindChat(id: string, place: Place, starter: string): Promise<void> {
    await this.follow(id, starter);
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

/** A chat in a channel has a thread. The id of a direct conversation in Slack starts with D. */
const isDirect = ({ thread, channel }: Place) => !thread || channel.startsWith('D');

function keyOf({ channel, thread = '' }: Place, kind: 'thread' | 'report' = 'thread'): string {
  return `${kind} ${channel} ${thread}`;
}
