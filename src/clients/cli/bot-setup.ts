import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { PlatformName } from '../../daemon/bot-supervisor/platforms.ts';
import { installed } from '../../install.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Output } from '../shared/client.ts';
import { askSecret } from './ask.ts';
import type { Session } from './session.ts';

export type BotStatus = Output<'bots.tokens'>;

const POLL_MS = 200;

const GUIDES: Record<PlatformName, () => { steps: string[]; tokens: { name: string; start: string }[] }> = {
  slack() {
    const manifest = JSON.stringify(JSON.parse(readFileSync(installed('config', 'slack-manifest.json'), 'utf8')));
    return {
      steps: [
        `Open this link, choose your workspace and create the app:\nhttps://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(manifest)}`,
        'Under Install App, install it and copy the Bot User OAuth Token.',
        'Under Basic Information, generate an App-Level Token with the scope connections:write.',
      ],
      tokens: [
        { name: 'Bot token', start: 'xoxb-' },
        { name: 'App-level token', start: 'xapp-' },
      ],
    };
  },
  discord: () => ({
    steps: [
      'Create an application: https://discord.com/developers/applications',
      'Under Bot, turn on Message Content Intent, then reset the token and copy it.',
    ],
    tokens: [{ name: 'Bot token', start: '' }],
  }),
};

export async function setUpBot(session: Session, platform: PlatformName): Promise<BotStatus> {
  if (!session.isInteractive)
    throw new Refusal(
      'invalid',
      'This asks for tokens, so it needs a terminal. Without one, use the variables in docs/bots.md.',
    );
  const { steps, tokens: wanted } = GUIDES[platform]();
  session.tell(`${steps.map((step, index) => `${index + 1}. ${step}`).join('\n')}\n`);
  const tokens: string[] = [];
  for (const { name, start } of wanted) tokens.push(await askToken(session, name, start));

  await session.call('bots.tokens', { platform, tokens });
  const { state, faults, invite, warning } = await statusWhen(
    session,
    platform,
    (status) => status.state !== 'connecting',
  );
  if (state !== 'connected') throw new Refusal('unavailable', faults[0] ?? 'The bot did not start.');
  session.tell(session.paint.green('Connected.') + (warning ? ` ${warning}` : ''));
  session.tell(invite ? `Add it to your server: ${invite}` : 'In the channel for its messages, type: /invite @muxcrew');
  return pairBot(session, platform);
}

/** Waits until somebody has sent the code. */
export async function pairBot(session: Session, platform: PlatformName): Promise<BotStatus> {
  const before = await statusWhen(session, platform, ({ state }) => state !== 'connecting');
  if (before.state !== 'connected')
    throw new Refusal('unavailable', before.faults[0] ?? `It is not set up. Run: muxcrew bot setup ${platform}`);
  const [{ code }, { seq }] = await Promise.all([
    session.call('bots.offer', { platform }),
    session.call('crew.glance', {}),
  ]);
  session.tell(
    `To become an approver, send this in that channel within ten minutes, picking the bot from the list that @ opens:\n\n  ${session.paint.bold(`@muxcrew pair ${code}`)}\n`,
  );
  await statusWhen(session, platform, ({ isPairing }) => !isPairing);
  const isPaired = async () => {
    for await (const events of session.client.events({ after: seq, signal: AbortSignal.timeout(5000) }))
      if (events.some((event) => event.type === 'decision.opened' && event.kind === 'test')) return true;
  };
  if (!(await isPaired().catch(() => false)))
    throw new Refusal('conflict', `The code has lapsed. For a new one: muxcrew bot pair ${platform}`);
  session.tell(session.paint.green('Paired. A test card is on its way: press its button.'));
  return statusWhen(session, platform, () => true);
}

async function askToken(session: Session, name: string, start: string): Promise<string> {
  for (;;) {
    const token = (await askSecret(session, `${name}${start && ` (${start}…)`}: `))?.trim();
    if (token === undefined) throw new Refusal('invalid', 'Nothing was changed.');
    if (token !== '' && token.startsWith(start)) return token;
    session.tell(session.paint.red(start ? `That one does not start with ${start}.` : 'That was empty.'));
  }
}

async function statusWhen(
  session: Session,
  platform: PlatformName,
  isReached: (status: BotStatus) => boolean,
): Promise<BotStatus> {
  for (; ; await sleep(POLL_MS)) {
    const status = (await session.call('bots.status', {})).find((one) => one.platform === platform);
    if (status && isReached(status)) return status;
  }
}
