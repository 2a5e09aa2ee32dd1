import { digestOf } from '../../src/lib/digest.ts';
import type { Bot } from './bot.ts';
import { aboutOf, cardOf, type Decision } from './decision-card.ts';
import { waitMsOf, whomToMention } from './mentions.ts';
import type { Places } from './places.ts';
import type { Sent } from './publish.ts';

/** Who is mentioned for a decision. Each list is stored before its message is sent, so a repeat mentions nobody anew. */
interface Mentioned {
  onCard: string[];
  inReminder?: string[];
}

/**
 * Posts or redraws a decision's card, and reminds people of it once the wait is over. Gives the time at which to call
 * it again, if something is left for later. With `isAskedFor`, the card does not wait.
 */
export async function showCard(bot: Bot, places: Places, id: string, isAskedFor = false): Promise<number | undefined> {
  const [decision, sent, stored, waitMs] = await Promise.all([
    bot.call('decisions.get', { id }),
    bot.recall<Sent>(`decision ${id}`),
    bot.recall<Mentioned>(`mentioned ${id}`),
    waitMsOf(bot),
  ]);
  const { jobId, kind, project, state, createdAt } = decision;
  const isOpen = state === 'open';
  if (!isOpen && !sent?.place) return undefined;
  if (!sent?.place && !isAskedFor && kind === 'failed' && (await bot.call('bots.stale', { id }))) return undefined;
  const job = jobId === null ? undefined : await bot.call('jobs.get', { id: jobId });
  const whom = await whomToMention(bot, job && (await places.starterOf(job)));
  const dueAt = Date.parse(createdAt) + waitMs;
  const isDue = waitMs === 0 || Date.now() >= dueAt;
  const isWanted = isDue || isAskedFor || whom.now.length > 0 || kind === 'test';
  if (!sent?.place && !isWanted && !(job && (await places.isFollowed(job)))) return dueAt;

  const everyone = [...whom.now, ...whom.wait];
  // A card with no such record mentioned every approver.
  const mentioned = stored ?? { onCard: everyone };
  if (!sent?.place) {
    mentioned.onCard = (isDue ? everyone : whom.now).filter((user) => !mentioned.inReminder?.includes(user));
    await bot.keep(`mentioned ${id}`, mentioned);
  }
  const patch =
    kind === 'merge' && job && isOpen && !sent?.id
      ? (await bot.call('jobs.diff', { id: job.id, takesEdits: false })).patch
      : '';
  const card = {
    ...(await cardOf(bot.platform, decision)),
    notify: isOpen ? mentioned.onCard : [],
    file: patch ? { name: `${jobId}-${id}.diff`, text: patch } : undefined,
  };
  await places.postAbout(job ?? project ?? undefined, card);
  if (kind === 'reply' && isOpen && job) await bot.keep(`quoted ${job.id}`, { digest: digestOf(job.summary) });

  const left = everyone.filter((user) => !mentioned.onCard.includes(user));
  if (isOpen && !isDue) return dueAt;
  if (isOpen && left.length > 0 && !mentioned.inReminder) {
    mentioned.inReminder = left;
    await bot.keep(`mentioned ${id}`, mentioned);
  }
  // An edit notifies nobody, so a later mention needs a message of its own.
  if (mentioned.inReminder && (isOpen || (await bot.recall<Sent>(`reminder ${id}`))?.place))
    await places.postAbout(job ?? project ?? undefined, reminderOf(decision, mentioned.inReminder));
  return undefined;
}

function reminderOf(decision: Decision, users: string[]) {
  const isOpen = decision.state === 'open';
  return {
    key: `reminder ${decision.id}`,
    title: `${isOpen ? 'Still waiting' : 'No longer waiting'}: ${decision.title}`,
    about: aboutOf(decision),
    notify: isOpen ? users : [],
  };
}
