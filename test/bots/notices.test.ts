import { expect, test } from 'vitest';
import { cardOf } from '../../bots/shared/decision-card.ts';
import { onCommand } from '../../bots/shared/slash.ts';
import * as platform from '../../bots/slack/draw-card.ts';
import { nameOfKind } from '../../panes/dashboard/decisions/names.ts';
import { wordFor } from '../../src/clients/page/data/words.ts';

test('a card with more options than buttons says how to reach the rest', async () => {
  const options = Array.from({ length: 23 }, (_, index) => ({ id: `o${index}`, label: `Option ${index}` }));
  const decision = { id: 'a', kind: 'question', title: 'Which?', sections: [], options, state: 'open', multiple: true };
  expect((await cardOf(platform, decision)).notes).toEqual([expect.stringMatching(/20 of 23.*Choose by number/)]);
});

test('a command that is delivered twice runs once, and its refusal gives back what was typed', async () => {
  const [claimed, replies] = [new Set(), []];
  const bot = {
    platform,
    settings: async () => ({ approvers: ['u'] }),
    claim: async (id) => !claimed.has(id) && claimed.add(id),
    as: () => () => Promise.reject(new Error('No engine is usable.')),
  };
  const replyPrivately = async (drawing) => replies.push(JSON.stringify(drawing));
  const command = { id: '1', user: { id: 'u' }, text: 'run Mend the cart', replyPrivately };
  for (const _ of [1, 2]) await onCommand({ bot, places: { projectOf: async () => '/shop' } }, command);
  expect(replies).toEqual([expect.stringMatching(/No engine is usable.*Mend the cart/)]);
});

test('the dashboard and the page have one name for a kind of card', () => {
  for (const kind of ['merge', 'reply', 'base', 'checks', 'model', 'schema', 'step'])
    expect(nameOfKind({ kind })).toBe(wordFor(kind));
});
