import type { Input } from '../../src/clients/shared/client.ts';
import { nameOfEditable, nameOfOption } from '../../src/core/decisions/card.ts';
import { messageOf } from '../../src/lib/refusal.ts';
import { denialFor, replyPrivately } from './access.ts';
import type { Bot } from './bot.ts';
import { type Decision, describeClosed, labelOf, readAction } from './decision-card.ts';
import type { Click, Form } from './platform.ts';

/** A button or a form on a card. The daemon decides whether it still counts: the first answer wins. */
export async function onClick(bot: Bot, click: Click): Promise<void> {
  const { verb, id } = readAction(click.action);
  const mayOpenForm = click.text === undefined && ['note', 'words', 'edit', 'confirm'].includes(verb);
  // Of two daemons on one token, only one gets its acknowledgement through.
  if (!mayOpenForm) await click.acknowledge();
  const refuse = async (text: string) => {
    if (mayOpenForm) await click.acknowledge();
    await replyPrivately(bot, click, text);
  };

  try {
    const denial = await denialFor(bot, click.user, 'approver');
    if (denial) return await refuse(denial);
    const decision = await bot.call('decisions.get', { id });
    if (decision.state !== 'open') return await refuse(await explainClosed(bot, decision));
    if (mayOpenForm) return void (await click.open(formFor(decision, click.action)));
    await bot.as(click.user)('decisions.answer', { id, ...toChoice(decision, click) });
  } catch (error) {
    const now = await bot.call('decisions.get', { id }).catch(() => undefined);
    const typed = click.text ? `\n\nYou wrote:\n${click.text}` : '';
    await refuse((now && now.state !== 'open' ? await explainClosed(bot, now) : messageOf(error)) + typed);
  }
}

function formFor(decision: Decision, action: string): Form {
  const { verb, option } = readAction(action);
  if (verb === 'edit')
    return {
      action,
      title: 'Edit and approve',
      label: `The ${nameOfEditable(decision)}`,
      text: decision.editable ?? '',
    };
  if (verb === 'confirm') return { action, title: decision.options[option]?.label ?? '', label: 'Type yes to confirm' };
  const chosen = verb === 'note' ? decision.options[option] : undefined;
  return { action, title: chosen ? labelOf(decision, chosen) : 'Your answer', label: 'What the agent should know' };
}

function toChoice(decision: Decision, { action, values, text }: Click): Omit<Input<'decisions.answer'>, 'id'> {
  const { verb, option } = readAction(action);
  const named = (indexes: number[]) =>
    decision.options.filter((_, index) => indexes.includes(index)).map((one) => nameOfOption(decision, one));
  if (text !== undefined && !text.trim()) throw new Error('That was empty, so nothing was done.');
  if (verb === 'confirm' && text?.trim().toLowerCase() !== 'yes')
    throw new Error('That was no yes, so nothing was done.');
  if (verb === 'confirm') return { options: named([option]) };
  if (verb === 'edit') return { role: 'approve', edited: text };
  if (verb === 'decline') return { role: 'deny' };
  if (verb === 'words') return { note: text };
  return { options: named(verb === 'several' ? values.map(Number) : [option]), note: text };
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
