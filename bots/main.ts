// A bot's process. Its argument is the platform, and the daemon sends the rest over the IPC channel.

import { once } from 'node:events';
import type { BotOptions, PlatformName, Report } from '../src/daemon/bot-supervisor/platforms.ts';
import { createKeyedLock } from '../src/lib/async/keyed-lock.ts';
import { errorCode, messageOf } from '../src/lib/refusal.ts';
import { maskSecrets } from '../src/lib/secrets/find.ts';
import { learnSecrets } from '../src/lib/secrets/known.ts';
import { locateHome } from '../src/system/home/paths.ts';
import { Bot } from './shared/bot.ts';
import { onClick } from './shared/clicks.ts';
import { sendDigest } from './shared/daily-digest.ts';
import { onMessage } from './shared/messages.ts';
import { Outbox } from './shared/outbox.ts';
import { Places } from './shared/places.ts';
import type { CreatePlatform } from './shared/platform.ts';
import { onCommand } from './shared/slash.ts';

const DIGEST_CHECK_MS = 60_000;
const PLATFORMS: Record<PlatformName, () => Promise<{ create: CreatePlatform }>> = {
  slack: () => import('./slack/platform.ts'),
  discord: () => import('./discord/platform.ts'),
};

// The next daemon starts a bot of its own.
process.on('disconnect', () => process.exit());
const name = process.argv[2] as PlatformName;
process.on('message', ({ secrets }: { secrets: string[] }) => learnSecrets(secrets));
const [orders] = (await once(process, 'message')) as [BotOptions];

function report(news: Report, then = () => {}): void {
  const withoutTokens = orders.tokens.reduce((json, token) => json.replaceAll(token, '••••'), JSON.stringify(news));
  process.send?.(JSON.parse(withoutTokens), then);
}

function giveUp(fault: string): void {
  report({ isConnected: false, fault }, () => process.exit(1));
}

function crash(error: unknown): void {
  const isMissing = errorCode(error) === 'ERR_MODULE_NOT_FOUND';
  giveUp(
    isMissing ? 'Its library is not installed. Install muxcrew with its optional dependencies.' : messageOf(error),
  );
}
process.on('uncaughtException', crash).on('unhandledRejection', crash);

// Loads the scanner now, and not while an agent waits for its card.
const [{ create }] = await Promise.all([PLATFORMS[name](), maskSecrets('')]);
const bot = new Bot(locateHome(), name, create(orders));
const places = new Places(bot);
const outbox = new Outbox(bot, places, (backlog) => report({ backlog }));
const parts = { bot, places, outbox };
// The platform has shown the person that their click failed. It is no reason to stop serving the others.
const ignore = () => {};

// Two quick messages in one place must find each other's chat, and keep their order.
const withLock = createKeyedLock();

await outbox.open();
await bot.platform.connect({
  message: (message) =>
    withLock(`${message.place.channel} ${message.place.thread}`, () => onMessage(parts, message)).catch(ignore),
  click: (click) => onClick(parts, click).catch(ignore),
  command: (command) => onCommand(parts, command).catch(ignore),
  report(news) {
    report(news);
    if (news.isConnected) outbox.tryAll();
  },
  giveUp,
});
const sendDigestIfDue = () => sendDigest(parts).catch(ignore);
setInterval(sendDigestIfDue, DIGEST_CHECK_MS);
await Promise.all([sendDigestIfDue(), outbox.follow()]);
