import type { Command } from 'commander';
import { printable } from '../../../lib/text/printable.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { describeAgent } from '../../shared/phrases.ts';
import { addWritingCommands, warnOfFaults } from '../library-files.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';
import { renderTable } from '../views/table.ts';

export function define(program: Command): void {
  const agent = addCommand(program, 'agent', 'the agents that you can run, mention and schedule', 'agent ls');
  const sub = subcommandsOf(agent);
  sub('ls', 'list them', 'ls').handle(list);
  sub('show <name>', 'show its settings and its persona', 'show reviewer').handle(show);
  addWritingCommands(agent, 'agent', 'reviewer');
  sub('memories <name>', 'list what it remembers of this project', 'memories reviewer').handle(memories);
  sub('forget <name> [memories...]', 'remove memories', 'forget reviewer k3fa', 'forget reviewer --all')
    .option('--all', 'all that it has of this project')
    .handle(forget);
}

async function list(session: Session): Promise<void> {
  const found = await session.call('agents.list', { folder: process.cwd() });
  const columns = [
    'NAME',
    { title: 'RUNS ON', shrinksTo: 10 },
    { title: 'TOOLS', shrinksTo: 12 },
    { title: 'FOR', shrinksTo: 16 },
  ];
  const rows = found.items.map((agent) => [
    agent.name,
    describeAgent(agent).runsOn,
    describeAgent(agent).tools,
    agent.description,
  ]);
  const table =
    rows.length > 0
      ? await renderTable(columns, rows, session.paint.dim)
      : 'No agents yet. To make one: muxcrew agent new NAME';
  await session.print(found, () => [table, ...warnOfFaults(session, found.faults)].join('\n'));
}

async function show(session: Session, name: string): Promise<void> {
  const { paint } = session;
  const agent = await session.call('agents.get', { folder: process.cwd(), name });
  const { runsOn, tools } = describeAgent(agent);
  const facts = Object.entries({
    for: agent.description,
    role: agent.role,
    'runs on': runsOn,
    tools,
    file: agent.path ?? 'only in the config',
  });
  const lines = facts.flatMap(([label, value]) => (value ? `  ${paint.dim(label.padEnd(9))}${oneLine(value)}` : []));
  await session.print(agent, () =>
    [paint.bold(agent.name), ...lines, '', printable(agent.persona)].join('\n').trimEnd(),
  );
}

async function memories(session: Session, name: string): Promise<void> {
  const found = await session.call('agents.memories', { folder: process.cwd(), name });
  await session.printList(
    found,
    ({ id, text }) => `${session.paint.bold(id)}  ${oneLine(text)}`,
    `No agent called ${name} has a memory of this project.`,
  );
}

async function forget(
  session: Session,
  name: string,
  ids: string[],
  { all }: { all?: boolean },
  command: Command,
): Promise<void> {
  if (Boolean(all) === ids.length > 0) command.error('error: name some memories, or give --all');
  const gone = await session.call('agents.forget', { folder: process.cwd(), name, ids: all ? 'all' : ids });
  await session.print(gone, () => `Removed ${gone.length} of its memories.`);
}
