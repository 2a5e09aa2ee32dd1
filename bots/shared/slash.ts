import { shorten } from '../../src/lib/text/clip.ts';
import { nearestTo } from '../../src/lib/text/nearest.ts';
import { denialFor, explainFault, replyPrivately } from './access.ts';
import { SUBCOMMANDS } from './commands.ts';
import type { BotParts } from './outbox.ts';
import type { Command } from './platform.ts';

const USAGE = [
  ...Object.entries(SUBCOMMANDS).map(
    ([word, one]) => `${[word, one.argument?.name.toUpperCase()].filter(Boolean).join(' ')} · ${one.description}`,
  ),
  '',
  "To chat, mention me or send me a direct message. In a job's thread, a mention goes to its agent, and any other reply is a comment.",
];

export async function onCommand(parts: BotParts, command: Command): Promise<void> {
  const { bot, places } = parts;
  const [, typed = '', argument = ''] = /^(\S*)\s*(.*)/s.exec(command.text.trim()) ?? [];
  const name = typed.toLowerCase();
  const subcommand = Object.hasOwn(SUBCOMMANDS, name) ? SUBCOMMANDS[name] : undefined;
  const denial = await denialFor(bot, command.user, subcommand?.needs(argument) ?? 'viewer');
  if (denial) return replyPrivately(bot, command, denial);
  const showUsage = (...faults: string[]) =>
    replyPrivately(bot, command, { title: '/muxcrew', body: [...faults, ...USAGE].join('\n') });
  if (!subcommand) return ['', 'help'].includes(name) ? showUsage() : showUsage(describeUnknown(name));
  if (subcommand.argument?.isRequired && !argument) return showUsage(`${name} needs a ${subcommand.argument.name}.`);
  if (!subcommand.argument && argument) return showUsage(`${name} takes no further words.`);
  if (!(await bot.claim(command.id))) return;
  const { channel, user } = command;
  const running = async () =>
    subcommand.run({
      call: bot.as(user),
      argument,
      folder: await places.projectOf(channel),
      channel,
      user: user.id,
      parts,
    });
  // The platform keeps no copy of a command, so a brief would be gone.
  const refusalOf = (error: unknown) =>
    explainFault(error) + (/\s/.test(argument) ? `\n\nYou wrote:\n${command.text}` : '');
  await replyPrivately(bot, command, await running().catch(refusalOf));
}

function describeUnknown(name: string): string {
  const nearest = nearestTo(name, Object.keys(SUBCOMMANDS));
  return `There is no command "${shorten(name, 80)}".${nearest ? ` Did you mean ${nearest}?` : ''}`;
}
