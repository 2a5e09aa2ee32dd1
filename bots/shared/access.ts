import { messageOf } from '../../src/lib/refusal.ts';
import type { Bot } from './bot.ts';
import { maskAndFit, ON_THE_PAGE, type Post } from './mask-and-fit.ts';
import type { Click, User } from './platform.ts';

export type Role = 'viewer' | 'approver';
type Asker = Pick<Click, 'user' | 'replyPrivately'>;

/** Why this person may not, or undefined if they may. Only the id counts, and empty lists mean nobody. */
export async function denialFor(bot: Bot, { id }: User, needed: Role): Promise<string | undefined> {
  const { approvers = [], viewers = [] } = await bot.settings();
  if (approvers.includes(id) || (needed === 'viewer' && viewers.includes(id))) return undefined;
  const cause = viewers.includes(id)
    ? 'You may look, but not act.'
    : 'You are not on the list of people who may use this bot.';
  return `${cause} Nothing was done. Its owner can add your id, ${id}, to bots.${bot.name}.${needed}s.`;
}

/** `restIsAt` says where to read what does not fit. */
export async function replyPrivately(
  bot: Bot,
  asker: Asker,
  post: string | Omit<Post, 'key'>,
  restIsAt = ON_THE_PAGE,
): Promise<void> {
  const content = typeof post === 'string' ? { title: '', body: post } : post;
  await asker.replyPrivately(await maskAndFit(bot.platform, { ...content, key: '' }, { restIsAt }));
}

/** A refusal's next step is written for a shell, and some of those steps can be taken right here. */
export function explainFault(error: unknown): string {
  return messageOf(error).replace(/: muxcrew (ls|inbox|spend)$/, ': /muxcrew $1');
}
