import type { Command } from 'commander';
import { shorten } from '../../../lib/text/clip.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { addCommand, type Session } from '../session.ts';
import { renderOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'drop <job> <path...>',
    'take files or folders out of a job, with no agent run; it is checked again',
    'drop k3fa notes.md',
    'drop k3fa src/legacy package-lock.json',
  ).handle(drop);
}

async function drop(session: Session, id: string, paths: string[]): Promise<void> {
  const job = await session.call('jobs.drop', { id, paths, folder: session.env.PWD, env: session.env });
  const { dropped } = job;
  if (dropped.warning) session.warn(dropped.warning);
  await session.print(job, () =>
    [
      renderOutcome(job, session.paint),
      `  Dropped: ${shorten(dropped.paths.map(oneLine).join(', '), 500)}`,
      ...(dropped.isAllGone ? [`  None of its changes is left. To give it up: muxcrew discard ${job.id}`] : []),
      `  To take that back: muxcrew undo ${job.id}`,
    ].join('\n'),
  );
}
