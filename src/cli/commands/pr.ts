import type { Command } from 'commander';
import { landJob } from '../land.ts';
import { addCommand, type Session, withSession } from '../session.ts';
import { renderJob } from '../views/job.ts';

export function define(program: Command): void {
  const pr = addCommand(program, 'pr', 'land a job through a pull request on GitHub', 'pr open k3fa');
  addCommand(pr, 'open <job>', 'push a job in review, and open or update its pull request', 'pr open k3fa').action(
    withSession((session, id: string) => landJob(session, id, true)),
  );
  addCommand(
    pr,
    'show <job>',
    'read its checks and comments now, and close the job if it has merged',
    'pr show k3fa',
  ).action(withSession(show));
}

async function show(session: Session, id: string): Promise<void> {
  const job = await session.call('github.sync', { id, env: session.env });
  await session.print(job, () => renderJob(job, session.paint));
}
