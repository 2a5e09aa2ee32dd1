import { Argument, type Command } from 'commander';
import { PLATFORMS, type PlatformName } from '../../../daemon/bot-supervisor/platforms.ts';
import { printable } from '../../../lib/text/printable.ts';
import { type BotStatus, pairBot, setUpBot } from '../bot-setup.ts';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  const bot = addCommand(program, 'bot', 'approve, review and merge from Slack or Discord', 'bot setup slack');
  const onPlatform = (
    name: string,
    description: string,
    act: (session: Session, platform: PlatformName) => Promise<BotStatus>,
  ) =>
    addCommand(bot, name, description, `bot ${name} slack`)
      .addArgument(new Argument('<platform>').choices(PLATFORMS))
      .handle(async (session, platform: PlatformName) => print(session, await act(session, platform)));
  onPlatform('setup', 'make the app, store its tokens and pair with it', setUpBot);
  onPlatform('pair', 'add an approver with a one-time code', pairBot);
  onPlatform('off', 'stop it, and remove its tokens and settings', (session, platform) =>
    session.call('bots.tokens', { platform, tokens: [] }),
  );
  addCommand(bot, 'status', 'tell whether each is connected, and what is wrong', 'bot status').handle(status);
}

async function status(session: Session): Promise<void> {
  const all = await session.call('bots.status', {});
  await session.print(all, () => all.map((one) => describe(session, one)).join('\n'));
  if (all.some(({ faults }) => faults.length > 0)) process.exitCode = 1;
}

function print(session: Session, status: BotStatus): Promise<void> {
  return session.print(status, () => describe(session, status));
}

function describe({ paint }: Session, { platform, state, faults, warning, invite }: BotStatus): string {
  const details = [
    ...faults.map((fault) => paint.red(printable(fault))),
    warning && paint.yellow(warning),
    invite && paint.dim(`invite: ${invite}`),
  ];
  return [
    `${paint.bold(platform.padEnd(9))}${state === 'connected' ? paint.green(state) : state}`,
    ...details.filter(Boolean).map((line) => `  ${line}`),
  ].join('\n');
}
