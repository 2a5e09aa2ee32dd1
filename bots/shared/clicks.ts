import { shortDigest } from '../../src/core/decisions/card.ts';
import { Refusal } from '../../src/lib/refusal.ts';
import { denialFor, explainFault, replyPrivately } from './access.ts';
import { readAction } from './actions.ts';
import { FORM_VERBS, formFor, toChoice } from './answers.ts';
import type { Bot } from './bot.ts';
import { aboutOf, type Decision, describeClosed } from './decision-card.ts';
import { cardDelivery } from './deliveries.ts';
import { listInbox, showPrivately } from './inbox.ts';
import type { BotParts } from './outbox.ts';
import type { Click } from './platform.ts';

export async function onClick(parts: BotParts, click: Click): Promise<void> {
  const { verb } = readAction(click.action);
  await (verb === 'open' || verb === 'inbox' ? onInboxClick : onCardClick)(parts, click);
}

async function onInboxClick(parts: BotParts, click: Click): Promise<void> {
  const { bot } = parts;
  const { verb, id } = readAction(click.action);
  await click.acknowledge();
  try {
    const denial = await denialFor(bot, click.user, 'viewer');
    if (denial) await replyPrivately(bot, click, denial);
    else if (verb === 'open') await showPrivately(parts, click, id);
    else await replyPrivately(bot, click, await listInbox(parts, click.user.id, Number(id)));
  } catch (error) {
    await replyPrivately(bot, click, explainFault(error));
  }
}

/** A button or a form on a card. The daemon decides whether it still counts: the first answer wins. */
async function onCardClick(parts: BotParts, click: Click): Promise<void> {
  const { bot, outbox } = parts;
  const { verb, id, isPrivate, seen } = readAction(click.action);
  const mayOpenForm = click.text === undefined && FORM_VERBS.includes(verb);
  // Of two daemons on one token, only one gets its acknowledgement through.
  if (!mayOpenForm) await click.acknowledge();
  const refuse = async (text: string) => {
    if (mayOpenForm) await click.acknowledge();
    await replyPrivately(bot, click, click.text?.trim() ? `${text}\n\nYou wrote:\n${click.text}` : text);
  };

  try {
    const denial = await denialFor(bot, click.user, 'approver');
    if (denial) return await refuse(denial);
    const decision = await bot.call('decisions.get', { id });
    if (decision.state !== 'open') return await refuse(await explainClosed(bot, decision));
    if (decision.isRevised && seen !== shortDigest(decision.digest))
      throw new Refusal('conflict', 'This card has changed since it was drawn, so nothing was done. Read it again.');
    if (mayOpenForm) return void (await click.open(await formFor(decision, click.action)));
    await bot.as(click.user)('decisions.answer', { id, digest: decision.digest, ...toChoice(decision, click) });
  } catch (error) {
    const now = await bot.call('decisions.get', { id }).catch(() => undefined);
    // What was clicked may be out of date.
    if (now) await outbox.add(cardDelivery(id));
    return refuse(now && now.state !== 'open' ? await explainClosed(bot, now) : explainFault(error));
  }
  if (!isPrivate) return;
  const answered = await bot.call('decisions.get', { id });
  const body = [aboutOf(answered), ...describeClosed(answered)].filter(Boolean).join('\n');
  await replyPrivately(bot, click, body);
  await replyPrivately(bot, click, await listInbox(parts, click.user.id));
}

async function explainClosed(bot: Bot, decision: Decision): Promise<string> {
  const { jobId, kind, state } = decision;
  const told = `Your answer was not taken. ${describeClosed(decision).join(' ')}`;
  if (state !== 'void' || !jobId) return told;
  const job = await bot.call('jobs.get', { id: jobId });
  const next = job.decisions.find((one) => one.kind === kind);
  if (next) return `${told} The new card is in this job's thread: decision ${next.id}.`;
  return ['queued', 'running', 'checking'].includes(job.state)
    ? `${told} Any new card will come in this job's thread.`
    : told;
}
