import type { Command } from 'commander';
import { oneLine } from '../../../lib/text/visible.ts';
import { describeMembers } from '../../shared/phrases.ts';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'init',
    'write a starter config and team for this repository, from the engines found',
    'init',
  ).handle(init);
}

async function init(session: Session): Promise<void> {
  const team = await session.call('teams.init', { folder: process.cwd(), env: session.env });
  await session.print(
    team,
    () =>
      `Wrote ${oneLine(team.file)}, with the team ${team.name}: ${describeMembers(team)}\n${session.paint.dim(`next: muxcrew run BRIEF --team ${team.name}`)}`,
  );
}
