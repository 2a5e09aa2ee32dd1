import type { Command } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { printable } from '../../../lib/text/printable.ts';
import { oneLine, visible } from '../../../lib/text/visible.ts';
import type { Output } from '../../shared/client.ts';
import { askLine } from '../ask.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';

type Plugin = Output<'plugins.list'>[number];

export function define(program: Command): void {
  const plugin = addCommand(program, 'plugin', 'engines, tools, hooks and more, from a TypeScript file', 'plugin ls');
  const sub = subcommandsOf(plugin);
  sub('ls', "list yours and this project's", 'ls').handle(async (session) =>
    list(session, await session.call('plugins.list', { folder: process.cwd() })),
  );
  sub('check [name]', 'load one or all afresh, and name their faults', 'check').handle(check);
  sub('trust <name>', 'let one that came with this repository run, as it is now', 'trust lint').handle(trust);
  sub('run <command> [args...]', "run a plugin's command; put -- before its options", 'run landings').handle(run);
}

function list(session: Session, all: Plugin[]): Promise<void> {
  const { bold, dim, red } = session.paint;
  function advice({ name, state, fault, adds }: Plugin): string {
    if (fault) return red(printable(fault));
    return state === 'untrusted' ? `Read it, then run: muxcrew plugin trust ${name}` : oneLine(adds.join(', '));
  }
  const describe = (one: Plugin) =>
    `${bold(oneLine(one.name))}  ${one.state}  ${dim(oneLine(one.path))}\n  ${advice(one)}`.trimEnd();
  const none = `There is none in ${session.home.plugins} or .muxcrew/plugins.`;
  return session.printList(all, describe, none);
}

async function check(session: Session, name: string | undefined): Promise<void> {
  const all = await session.call('plugins.check', { folder: process.cwd(), name });
  await list(session, all);
  if (all.some(({ state }) => state === 'failed')) process.exitCode = 1;
}

async function trust(session: Session, name: string): Promise<void> {
  const which = { folder: process.cwd(), name };
  const { source, digest, state } = await session.call('plugins.source', which);
  if (session.isInteractive && state === 'untrusted') {
    session.tell(visible(source));
    if (!/^y/i.test((await askLine(session, 'This will run as you, with no guard. Trust it? [y/N] ')) ?? ''))
      throw new Refusal('forbidden', 'It stays untrusted.');
  }
  const plugin = await session.call('plugins.trust', { ...which, digest });
  await (session.isJson ? session.print(plugin, () => '') : list(session, [plugin]));
}

async function run(session: Session, command: string, args: string[]): Promise<void> {
  const result = await session.call('plugins.run', { folder: process.cwd(), command, args });
  await session.print(result, () => printable(result.text));
}
