import type { Command } from 'commander';
import type { Output } from '../../api/client.ts';
import { printable, visible } from '../../text/printable.ts';
import { addCommand, type Session, withSession } from '../session.ts';

export function define(program: Command): void {
  const mcp = addCommand(program, 'mcp', "let agents use the servers in this project's .mcp.json", 'mcp ls');
  addCommand(mcp, 'ls', 'show each server, what it runs, and whether you trust it', 'mcp ls').action(withSession(list));
  addCommand(
    mcp,
    'trust <name>',
    'start this server for agents, for as long as its definition stays the same',
    'mcp trust docs',
  ).action(withSession(trust));
}

async function list(session: Session): Promise<void> {
  const found = await session.call('mcp.list', { folder: process.cwd() });
  const lines = [
    ...found.servers.map((server) => describe(session, server)),
    ...found.faults.map((fault) => session.paint.red(printable(fault))),
  ];
  await session.print(found, () => lines.join('\n') || 'This project has no servers in a committed .mcp.json.');
}

async function trust(session: Session, name: string): Promise<void> {
  const server = await session.call('mcp.trust', { folder: process.cwd(), name });
  await session.print(server, () => describe(session, server));
}

function describe({ paint }: Session, { name, trusted, definition }: Output<'mcp.trust'>): string {
  return `${paint.bold(name)}  ${trusted ? paint.green('trusted') : paint.yellow('not trusted')}\n  ${visible(JSON.stringify(definition))}`;
}
