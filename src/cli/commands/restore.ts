import type { Command } from 'commander';
import { addCommand, type Session, withSession } from '../session.ts';
import { renderOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(program, 'restore <job>', 'bring a discarded job back, with all its work', 'restore k3fa').action(
    withSession(restore),
  );
}

async function restore(session: Session, id: string): Promise<void> {
  const job = await session.call('jobs.restore', { id, env: session.env });
  await session.print(job, () => renderOutcome(job, session.paint));
}
