import { LARGEST_ATTACHMENT_BYTES, MOST_ATTACHMENTS } from '../../src/knowledge/attachments/limits.ts';
import { mentionsIn } from '../../src/lib/markdown/mentions.ts';
import { messageOf, Refusal } from '../../src/lib/refusal.ts';
import { denialFor, replyPrivately } from './access.ts';
import type { Bot } from './bot.ts';
import type { BotParts } from './outbox.ts';
import type { Job } from './places.ts';
import type { Message, Place } from './platform.ts';
import { onCommand } from './slash.ts';

const UNSURE =
  'muxcrew stopped while it was taking a message here. Look whether it was acted on, and send it again if not.';
const NO_ANSWER = 'That is a comment, so the question still waits. Answer with a button on its card.';
const PASSED_ON = "Passed on to the job's agent.";
const EMPTY = 'That message had no text for me. Mention me in it, and say what you want.';

/** A mention, a direct message, or a reply in one of our threads. */
export async function onMessage(parts: BotParts, given: Message): Promise<void> {
  const { bot, places, outbox } = parts;
  const message = given.isDirect ? { ...given, place: await places.ofDirectMessage(given.place) } : given;
  const { place, user, text } = message;
  const jobId = place.thread || message.isDirect ? await places.jobAt(place) : undefined;
  if (!(message.mentionsBot || message.isDirect || jobId) || !(await bot.claim(`${place.channel} ${message.id}`)))
    return;

  const [, code] = /^`?pair +(\w+)`?$/i.exec(text) ?? [];
  if (code) {
    const isPaired = await bot.call('bots.pair', { platform: bot.name, code, user: user.id, channel: place.channel });
    return replyPrivately(
      bot,
      message,
      isPaired
        ? 'You are an approver now.'
        : `That code is wrong or used up. For a new one: muxcrew bot pair ${bot.name}`,
    );
  }
  const job = jobId === undefined ? undefined : await bot.call('jobs.get', { id: jobId });
  const command = commandIn(message, job);
  if (command)
    return onCommand(parts, { ...message, id: `command ${message.id}`, channel: place.channel, text: command });
  const denial = await denialFor(bot, user, 'approver');
  if (denial) return replyPrivately(bot, message, denial);

  await outbox.unlessDone(
    { key: `unsure ${message.id}`, type: 'note', place, post: { title: '', body: UNSURE } },
    async () => {
      try {
        if (!text && message.files.length === 0) throw new Refusal('invalid', EMPTY);
        await (job?.kind === 'job' ? replyToJob(parts, message, job) : talk(parts, message, job));
      } catch (error) {
        await replyPrivately(bot, message, messageOf(error));
      }
    },
  );
}

/** A command's name, said to the bot on its own, is not meant for a model. */
function commandIn({ text, mentionsBot, isDirect, files }: Message, job: Job | undefined): string | undefined {
  if (!(mentionsBot || isDirect) || files.length > 0) return undefined;
  const word = text.toLowerCase().replace(/^\//, '');
  if (['help', 'ls', 'inbox', 'spend'].includes(word) || /^notify( (now|wait|never|all|mine))*$/.test(word))
    return word;
  if (job?.kind !== 'job' || !['stop', 'cancel', 'retry'].includes(word)) return undefined;
  return `${word === 'stop' ? 'cancel' : word} ${job.id}`;
}

/** A remark must not send a job back for changes, so only what is said to the bot is a follow-up. */
async function replyToJob({ bot, outbox }: BotParts, message: Message, { id, project, decisions }: Job): Promise<void> {
  const call = bot.as(message.user);
  const [attach, { agent, rest }] = await Promise.all([upload(bot, message), agentNamedIn(bot, message.text, project)]);
  if (message.mentionsBot && !agent) {
    await call('jobs.say', { id, text: message.text || 'See the attachments.', attach });
    const post = { title: '', body: PASSED_ON };
    return outbox.add({ key: `reply ${message.id}`, type: 'note', jobId: id, post });
  }
  if (attach.length > 0) await call('jobs.edit', { id, attach });
  const text = agent && !mentionsIn(rest).includes(agent) ? `@${agent} ${rest}` : message.text;
  await call('jobs.comment', { id, text: text || `Attached: ${message.files.map(({ name }) => name).join(', ')}` });
  if (!agent && decisions.some(({ kind, freeText }) => freeText || kind === 'reply'))
    await replyPrivately(bot, message, NO_ANSWER);
}

async function talk({ bot, places }: BotParts, message: Message, chat: Job | undefined): Promise<void> {
  const folder = await places.projectOf(message.place.channel);
  const [attach, { agent, rest }] = await Promise.all([upload(bot, message), agentNamedIn(bot, message.text, folder)]);
  const [, afresh] = /^new:\s*(.+)/is.exec(rest) ?? [];
  const text = afresh ?? (rest || 'See the attachments.');
  if (chat && !afresh && (!agent || agent === chat.agent))
    return void (await bot.call('jobs.say', { id: chat.id, text, attach }));

  const { place, isDirect, id } = message;
  const reporter = afresh || agent ? undefined : await places.reporterAt(place);
  if (reporter) {
    await bot.keep(`asker ${reporter}`, place);
    return void (await bot.call('jobs.say', { id: reporter, text, attach }));
  }

  const here: Place = place.thread || isDirect ? place : await bot.platform.openThread(place, id, 'Chat');
  const starting = bot
    .call('threads.start', { kind: 'chat', folder, text, agent, attach })
    .then((thread) => places.bindChat(thread.id, here, message.user.id));
  places.starting.add(starting);
  await starting.finally(() => places.starting.delete(starting));
}

/** An agent is named by `@name` anywhere, or by `name:` at the start. */
async function agentNamedIn(
  bot: Bot,
  text: string,
  folder: string | undefined,
): Promise<{ agent?: string; rest: string }> {
  const { items } = await bot.call('agents.list', { folder });
  const known = (name: string) => items.find((agent) => agent.name.toLowerCase() === name.toLowerCase())?.name;
  const [, first = '', rest = ''] = /^([^\s:,]+)[:,]\s+(.+)/s.exec(text) ?? [];
  return known(first)
    ? { agent: known(first), rest }
    : { agent: mentionsIn(text).map(known).find(Boolean), rest: text };
}

async function upload(bot: Bot, { files }: Message): Promise<string[]> {
  if (files.length > MOST_ATTACHMENTS)
    throw new Refusal('invalid', `A message takes at most ${MOST_ATTACHMENTS} attachments.`);
  const paths = files.map(async ({ name, size, download }) => {
    if (size > LARGEST_ATTACHMENT_BYTES)
      throw new Refusal('invalid', `${name} is over the limit of 10 MB. Make it smaller.`);
    const response = await download();
    if (!response.ok)
      throw new Refusal('unavailable', `${name} could not be fetched (${response.status}). Send it again.`);
    const base64 = Buffer.from(await response.arrayBuffer()).toString('base64');
    return (await bot.call('attachments.upload', { name: name.replaceAll('/', '-').slice(-100), base64 })).path;
  });
  return Promise.all(paths);
}
