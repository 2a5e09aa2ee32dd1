import type { Command } from 'commander';
import { printable } from '../../../lib/text/printable.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { describeInstall } from '../../shared/phrases.ts';
import { addWritingCommands, warnOfFaults } from '../library-files.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';
import { renderTable } from '../views/table.ts';

export function define(program: Command): void {
  const skill = addCommand(program, 'skill', 'how kinds of jobs are done; name one with @name or --skill', 'skill ls');
  const sub = subcommandsOf(skill);
  sub('ls', 'list them', 'ls').handle(list);
  sub('show <name>', 'print one', 'show migration').handle(show);
  addWritingCommands(skill, 'skill', 'migration');
  sub(
    'install <owner/repo> [names...]',
    "add a GitHub repository's skills to this project, and commit them",
    'install acme/skills',
  ).handle(install);
}

async function list(session: Session): Promise<void> {
  const found = await session.call('skills.list', { folder: process.cwd() });
  const rows = found.items.map(({ name, description }) => [name, description]);
  const table =
    rows.length > 0
      ? await renderTable(['NAME', { title: 'FOR', shrinksTo: 20 }], rows, session.paint.dim)
      : 'No skills yet. To write one: muxcrew skill new NAME';
  await session.print(found, () => [table, ...warnOfFaults(session, found.faults)].join('\n'));
}

async function show(session: Session, name: string): Promise<void> {
  const { paint } = session;
  const skill = await session.call('skills.get', { folder: process.cwd(), name });
  await session.print(
    skill,
    () => `${paint.bold(skill.name)}  ${paint.dim(oneLine(skill.path))}\n\n${printable(skill.body)}`,
  );
}

async function install(session: Session, source: string, only: string[]): Promise<void> {
  session.tell(session.paint.dim(oneLine(`Running npx skills add ${source}`)));
  const installed = await session.call('skills.install', { folder: process.cwd(), source, only, env: session.env });
  await session.print(installed, () => printable(describeInstall(installed)));
}
