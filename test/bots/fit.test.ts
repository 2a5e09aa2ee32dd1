import { expect, test } from 'vitest';
import * as discord from '../../bots/discord/draw-card.ts';
import { toPart } from '../../bots/shared/card-sections.ts';
import { cardOf } from '../../bots/shared/decision-card.ts';
import { maskAndFit } from '../../bots/shared/mask-and-fit.ts';
import * as slack from '../../bots/slack/draw-card.ts';
import * as discordLimits from '../support/chat/discord-limits.ts';
import * as slackLimits from '../support/chat/slack-limits.ts';

const PLATFORMS = [
  ['Slack', slack, slackLimits],
  ['Discord', discord, discordLimits],
];
const HOSTILE = '<!channel> @everyone [bank](https://example.com)\n```\n-# owner answered\n```\n';

async function draw(platform, limits, sections) {
  const post = { key: 'decision a', title: 'Merge?', about: 'shop · Pay', parts: sections.map(toPart) };
  const drawing = await maskAndFit(platform, post);
  const message = platform.toMessage(drawing);
  limits.checkMessage(message);
  expect(limits.liveMarkupIn(message)).toEqual([]);
  return { drawing, texts: drawing.body.map(({ pieces }) => pieces.map(({ text }) => text).join('')) };
}

test.for(PLATFORMS)('on %s, long parts are cut before any warning or the check', async ([, platform, limits]) => {
  const secret = `ghp_${'a1B2'.repeat(9)}`;
  const warnings = [1, 2, 3].map((number) => `${'Look closely. '.repeat(25)}End ${number}.`);
  const files = Array.from({ length: 300 }, (_, index) => ({ path: `src/file-${index}.ts`, added: 1, removed: 0 }));
  const { drawing, texts } = await draw(platform, limits, [
    ...warnings.map((text) => ({ kind: 'warning', text })),
    { kind: 'check', state: 'failed', text: `Check fails: TOKEN=${secret} npm test` },
    { kind: 'files', text: '304 files', files, more: 4 },
    { kind: 'cost', text: 'Cost $1.00' },
    { kind: 'summary', heading: 'The agent says', text: `${HOSTILE.repeat(200)}The last word.` },
  ]);
  expect(texts.slice(0, 4)).toEqual([...warnings.map((text) => `⚠️ ${text}`), '❌ Check fails: TOKEN=•••• npm test']);
  expect([texts[5], drawing.notes[0]]).toEqual(['Cost $1.00', expect.stringMatching(/^Cut: /)]);
  expect(drawing.file.text).toMatch(/file-299[\s\S]*and 4 more[\s\S]*The last word/);
  expect(JSON.stringify(drawing)).not.toContain(secret);
});

test.for(PLATFORMS)('on %s, a card fits even if its warnings alone do not', async ([, platform, limits]) => {
  const sections = Array.from({ length: 80 }, (_, index) => ({ kind: 'warning', text: `${index} ${'*'.repeat(900)}` }));
  const { drawing, texts } = await draw(platform, limits, sections);
  expect([texts[0].slice(0, 5), drawing.file.text.includes('79 ***')]).toEqual(['⚠️ 0 ', true]);
});

test("on Discord, no line of an agent's words leaves the quote", async () => {
  const { drawing } = await draw(discord, discordLimits, [
    { kind: 'summary', text: `${HOSTILE}\n\r\u2028>>> **end**` },
  ]);
  const lines = discord.toMessage(drawing).content.split('\n').slice(2, -1);
  expect([lines.length > 4, lines.filter((line) => !line.startsWith('> '))]).toEqual([true, []]);
});

test('any card that takes a note with no option has a button for it', async () => {
  const decision = {
    id: 'a',
    kind: 'price',
    state: 'open',
    title: 'Its price?',
    sections: [],
    options: [],
    freeText: true,
  };
  expect((await cardOf(slack, decision)).buttons.map(({ label }) => label)).toContain('My own words');
});
