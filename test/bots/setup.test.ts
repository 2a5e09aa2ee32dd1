import { statSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { STAND_INS } from '../support/chat/connect.ts';
import { eventually } from '../support/sandbox.ts';
import { openTerminal } from '../support/terminal.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test.for([
  ['slack', 'manifest_json=', '/invite'],
  ['discord', 'developers/applications', 'Message Content'],
])('%s is set up from a terminal, paired with a code, and posts a test card', async ([platform, link, hint]) => {
  const chat = await new STAND_INS[platform]().up();
  onTestFinished(() => chat.down());
  if (chat.gateway) chat.gateway.allowsContent = false;
  await box.json(['config', 'set', `bots.${platform}.api_url`, chat.apiUrl]);
  const terminal = await openTerminal(box, box.root);
  await terminal.enter(`muxcrew bot setup ${platform}`);
  await terminal.shows(link);
  for (const [index, token] of Object.values(chat.tokens).entries()) {
    await terminal.shows(index === 0 ? /Bot token.*:\s*$/ : /App-level token.*:\s*$/);
    await terminal.enter(token);
  }
  const screen = await terminal.shows(/Connected\.[\s\S]*pair \w{10}/);
  expect([
    screen.includes('stand-in-token'),
    screen.slice(screen.indexOf('Connected')),
    statSync(box.home.botTokens).mode & 0o777,
  ]).toEqual([false, expect.stringContaining(hint), 0o600]);

  const [, code] = /pair (\w{10})/.exec(screen);
  const post = (text) => eventually(() => chat.posts().find((one) => one.text.includes(text)), text);
  chat.say('pair wrongcode1', { user: chat.ids.stranger });
  await post('wrong or used up');
  chat.say(`pair ${code}`);
  await terminal.shows('Paired.');
  await chat.click(await post('A test card'), 'It works');
  await post('answered');
  expect(await box.api.call('bots.pair', { platform, code, user: chat.ids.stranger, channel: 'C' })).toBe(false);
  expect(await box.json(['config', 'get', `bots.${platform}`])).toMatchObject({
    channel: chat.ids.channel,
    approvers: [chat.ids.owner],
  });
  expect((await box.json(['bot', 'off', platform])).state).toBe('off');
  expect(chat.rejected).toEqual([]);
});
