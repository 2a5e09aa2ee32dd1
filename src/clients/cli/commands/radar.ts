import type { Command } from 'commander';
import { oneLine } from '../../../lib/text/visible.ts';
import { describeConflicts } from '../../shared/job-extras.ts';
import { addCommand, type Session, scopeOf } from '../session.ts';

export function define(program: Command): void {
  addCommand(program, 'radar', 'tell which jobs will conflict with each other or with their base', 'radar')
    .option('-a, --all', 'in every project')
    .handle(radar);
}

async function radar(session: Session, options: { all?: boolean }): Promise<void> {
  const { paint } = session;
  const jobs = await session.call('jobs.radar', scopeOf(options));
  const lines = jobs.flatMap(({ id, title, base, conflicts }) => [
    `${paint.bold(id)}  ${oneLine(title)}`,
    ...describeConflicts(conflicts, base).map((line) => paint.yellow(`  ${line}`)),
  ]);
  await session.print(jobs, () => lines.join('\n') || 'No conflicts are in sight.');
}
