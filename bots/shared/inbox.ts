// The inbox as private messages: a list with a button for each row, which opens that card in the same place.
import { wordFor } from '../../src/clients/shared/words.ts';
import { gistOf } from '../../src/core/decisions/card.ts';
import { plural } from '../../src/lib/text/quantities.ts';
import { replyPrivately } from './access.ts';
import { writeAction } from './actions.ts';
import type { Bot } from './bot.ts';
import { aboutOf, cardOf, type Decision } from './decision-card.ts';
import { maskAndFit, maskLine, ON_THE_PAGE, type Post } from './mask-and-fit.ts';
import type { BotParts } from './outbox.ts';
import type { Click } from './platform.ts';
import { type Sent, withoutApproval } from './publish.ts';

const MOST_ROWS = 10;

/** As many rows as fit, from the one at `start`. It has every project's decisions, in the daemon's order. */
export async function listInbox({ bot, places }: BotParts, user: string, start = 0): Promise<Omit<Post, 'key'>> {
  const { decisions } = await bot.call('inbox.list', {});
  const isHidden = await Promise.all(decisions.map(({ jobId }) => places.isHiddenFrom(user, jobId)));
  const waiting = decisions.filter((_, index) => !isHidden[index]);
  const hidden = decisions.length - waiting.length;
  const notes =
    hidden > 0
      ? [`Not shown: ${plural(hidden, 'decision')} in other people's direct messages, or on another platform.`]
      : [];
  if (waiting.length === 0) return { title: 'Inbox', body: 'Nothing waits.', notes };

  const from = start < waiting.length ? start : 0;
  const rows = await Promise.all(waiting.slice(from, from + MOST_ROWS).map((one, at) => toRow(one, from + at + 1)));
  for (; ; rows.pop()) {
    const next = from + rows.length;
    const more = { label: `${waiting.length - next} more`, action: writeAction({ verb: 'inbox', id: String(next) }) };
    const post = {
      title: `Inbox: ${waiting.length}`,
      parts: rows.map(({ part }) => part),
      buttons: [...rows.map(({ button }) => button), ...(next < waiting.length ? [more] : [])],
      notes,
    };
    if (rows.length === 1 || !(await maskAndFit(bot.platform, { ...post, key: '' })).isCut) return post;
  }
}

async function toRow(decision: Decision, number: number) {
  const { id, kind, jobTitle, title } = decision;
  return {
    part: {
      heading: `${number}. ${aboutOf(decision) || wordFor(kind)}`,
      text: await maskLine(`${wordFor(kind)}: ${gistOf(decision)}`, 100),
    },
    button: {
      label: `${number}. ${await maskLine(jobTitle ?? title, 30)}`,
      action: writeAction({ verb: 'open', id }),
    },
  };
}

/** A private message can have no file, so the card is posted to its thread as well, with its diff and its whole text. */
export async function showPrivately({ bot, outbox, places }: BotParts, click: Click, id: string): Promise<void> {
  if (await places.isHiddenFrom(click.user.id, (await bot.call('decisions.get', { id })).jobId))
    return void (await replyPrivately(bot, click, 'That belongs to a chat that is not yours.'));
  // The copy is of use even while the channel takes no posts.
  await outbox.sendNow({ key: `decision ${id}`, type: 'card', id, isAskedFor: true }).catch(() => {});
  const [decision, link] = await Promise.all([bot.call('decisions.get', { id }), linkToCard(bot, id)]);
  const card = await cardOf(bot.platform, decision, { isPrivate: true });
  const what = decision.kind === 'merge' ? 'The diff is' : 'It is also';
  const post = { ...card, notes: [...(card.notes ?? []), ...(link ? [`${what} in its thread: ${link}`] : [])] };
  const restIsAt = link ? 'in its thread' : ON_THE_PAGE;
  const { isCut } = await maskAndFit(bot.platform, { ...post, key: '' }, { restIsAt });
  const isUnread = isCut && decision.state === 'open';
  const note = link ? 'Read it whole and answer it in its thread.' : 'It cannot be approved here.';
  await replyPrivately(bot, click, isUnread ? withoutApproval(post, note) : post, restIsAt);
}

async function linkToCard(bot: Bot, id: string): Promise<string | undefined> {
  const sent = await bot.recall<Sent>(`decision ${id}`);
  return sent?.id ? bot.platform.linkTo(sent.place, sent.id).catch(() => undefined) : undefined;
}
