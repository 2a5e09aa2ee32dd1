// Whom to mention, and when. Each approver has a choice of their own.
import { DEFAULT_WAIT_SECONDS, type NoticeTime } from '../../src/core/config/notices.ts';
import { Refusal } from '../../src/lib/refusal.ts';
import { listIn } from '../../src/lib/text/clip.ts';
import { plural } from '../../src/lib/text/quantities.ts';
import type { Bot } from './bot.ts';

interface Preference {
  when: NoticeTime | 'never';
  /** `mine` is for the jobs and chats that they began here. */
  scope: 'all' | 'mine';
}

export const PREFERENCE_USAGE = 'now, wait or never, and all or mine';

export async function waitMsOf(bot: Bot): Promise<number> {
  const { value } = await bot.call('config.get', { key: 'notices.wait_seconds' });
  return 1000 * Number(value ?? DEFAULT_WAIT_SECONDS);
}

/** The approvers to mention at once and after the wait, about something that `starter` began. */
export async function whomToMention(bot: Bot, starter: string | undefined): Promise<Record<NoticeTime, string[]>> {
  const [{ approvers = [] }, waitMs, all] = await Promise.all([bot.settings(), waitMsOf(bot), preferencesOf(bot)]);
  const whom = { now: [] as string[], wait: [] as string[] };
  for (const user of approvers) {
    const { when, scope } = withDefaults(all[user]);
    if (when !== 'never' && (scope === 'all' || user === starter)) whom[waitMs === 0 ? 'now' : when].push(user);
  }
  return whom;
}

/** Stores what the words choose, and says what holds now. The caller takes one such change at a time. */
export async function choosePreference(bot: Bot, user: string, words: string): Promise<string> {
  const all = await preferencesOf(bot);
  const chosen = withDefaults(all[user]);
  for (const word of listIn(words.toLowerCase())) {
    if (word === 'now' || word === 'wait' || word === 'never') chosen.when = word;
    else if (word === 'all' || word === 'mine') chosen.scope = word;
    else throw new Refusal('invalid', `Say ${PREFERENCE_USAGE}. Nothing was changed.`);
  }
  await bot.keep('preferences', { ...all, [user]: chosen });
  return `${describe(chosen, await waitMsOf(bot))}\nTo change that: /muxcrew notify, with ${PREFERENCE_USAGE}.`;
}

function describe({ when, scope }: Preference, waitMs: number): string {
  if (when === 'never') return 'You are never mentioned.';
  const time = when === 'now' || waitMs === 0 ? 'at once' : `after ${plural(waitMs / 1000, 'second')} with no answer`;
  return `You are mentioned ${time}, for ${scope === 'all' ? 'every decision' : 'the jobs and chats that you began here'}.`;
}

const withDefaults = (stored: Preference | undefined): Preference => ({ when: 'wait', scope: 'all', ...stored });

async function preferencesOf(bot: Bot): Promise<Record<string, Preference>> {
  return (await bot.recall<Record<string, Preference>>('preferences')) ?? {};
}
