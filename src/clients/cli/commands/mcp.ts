import type { Command } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { printable } from '../../../lib/text/printable.ts';
import { visible } from '../../../lib/text/visible.ts';
import type { Input, Output } from '../../shared/client.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';

export function define(program: Command): void {
  const mcp = addCommand(
    program,
    'mcp',
    "serve the board's tools to your own CLI over stdio; with ls and trust, manage this project's .mcp.json",
    'mcp',
    'mcp ls',
  ).handle(serve);
  const sub = subcommandsOf(mcp);
  sub('ls', 'show each server, what it runs, and whether you trust it', 'ls').handle(list);
  sub(
    'trust <name>',
    'start this server for agents, for as long as its definition stays the same',
    'trust docs',
  ).handle(trust);
}

async function serve(session: Session): Promise<void> {
  if (process.stdin.isTTY)
    throw new Refusal(
      'invalid',
      'This is an MCP server, for an agent CLI to start. Add the command "muxcrew mcp" to yours, or see: muxcrew mcp --help',
    );
  if (session.env.MUXCREW_JOB)
    throw new Refusal(
      'forbidden',
      "This was started inside one of muxcrew's own runs, which must not get your token's tools.",
    );
  const { serveTools } = await import('../../../core/api/mcp-bridge.ts');
  const caller = { folder: process.cwd(), env: session.env };
  await session.call('daemon.status', {});
  await serveTools((operation, input) =>
    session.client.call(operation as 'tools.list', { ...input, ...caller } as Input<'tools.list'>),
  );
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
