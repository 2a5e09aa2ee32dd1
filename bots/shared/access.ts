import type { Bot } from './bot.ts';
import { maskAndFit, type Post } from './mask-and-fit.ts';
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

export async function replyPrivately(bot: Bot, asker: Asker, post: string | Omit<Post, 'key'>): Promise<void> {
  const content = typeof post === 'string' ? { title: '', body: post } : post;
  await asker.replyPrivately(await maskAndFit(bot.platform, { ...content, key: '' }, { canAttach: false }));
}
