import { basename } from 'node:path';
import { readAllCards } from '../../src/clients/shared/board-cards.ts';
import { describeGlance } from '../../src/clients/shared/phrases.ts';
import { wordFor } from '../../src/clients/shared/words.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import { cost } from '../../src/lib/text/quantities.ts';
import { oneLine } from '../../src/lib/text/visible.ts';
import { DAY_MS, dayOf, midnight } from '../../src/lib/time/periods.ts';
import { aboutOf } from './decision-card.ts';
import type { BotParts } from './outbox.ts';

const MOST_NAMED = 8;

/** Sends today's digest, if its time has passed and it has not been sent. */
export async function sendDigest({ bot, outbox }: BotParts): Promise<void> {
  const { digest } = await bot.settings();
  const now = new Date();
  const [hours = 0, minutes = 0] = digest?.split(':').map(Number) ?? [];
  const key = `digest ${dayOf(now)}`;
  if (!digest || now.getHours() * 60 + now.getMinutes() < hours * 60 + minutes || (await bot.recall(key))) return;

  const yesterday = dayOf(midnight(now, -1));
  const [glance, { total }, { decisions }, recent] = await Promise.all([
    bot.call('crew.glance', {}),
    bot.call('spend.report', { from: yesterday, to: yesterday }),
    bot.call('inbox.list', {}),
    readAllCards(bot.call, { states: ['done', 'failed'] }, now.getTime() - DAY_MS),
  ]);
  const ended = (state: string) =>
    recent.filter((card) => card.state === state).map(({ project, title }) => `${basename(project)} · ${title}`);
  const body = [
    section(
      'Waits for you',
      decisions.map((decision) => `${wordFor(decision.kind)}: ${aboutOf(decision) || decision.title}`),
    ),
    section('Done in the last day', ended('done')),
    section('Failed', ended('failed')),
    `${cost(total)} yesterday · ${describeGlance(glance).spend} · ${describeGlance(glance).queue}`,
  ];
  await outbox.add({
    key,
    type: 'note',
    post: { title: 'Daily digest', body: body.filter(Boolean).join('\n\n'), format: 'markdown' },
  });
}

function section(heading: string, items: string[]): string {
  const lines = items.slice(0, MOST_NAMED).map((item) => `• ${oneLine(shorten(item, 120))}`);
  if (items.length > MOST_NAMED) lines.push(`and ${items.length - MOST_NAMED} more`);
  return items.length > 0 ? [`**${heading}: ${items.length}**`, ...lines].join('\n') : '';
}
