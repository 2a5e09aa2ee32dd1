import { existsSync, statSync } from 'node:fs';
import type { Command } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { printable } from '../../../lib/text/printable.ts';
import { askLine } from '../ask.ts';
import { addCommand, type Session } from '../session.ts';
import { printOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'restore <job-or-file>',
    'bring back a discarded job with all its work, or the whole home from a backup',
    'restore k3fa',
    'restore crew.tar.gz',
  )
    .option('-y, --yes', 'restore a backup without asking')
    .handle(
      // A job's id has neither a dot nor a slash.
      (session, what: string, { yes = false }: { yes?: boolean }) =>
        /[./]/.test(what) ? restoreHome(session, what, yes) : restoreJob(session, what),
    );
}

async function restoreJob(session: Session, id: string): Promise<void> {
  await printOutcome(session, await session.call('jobs.restore', { id, env: session.env }));
}

async function restoreHome(session: Session, file: string, isConfirmed: boolean): Promise<void> {
  const { home } = session;
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new Refusal('missing', `There is no file ${file}. Name one that muxcrew backup wrote.`);
  if (!isConfirmed && existsSync(home.token)) {
    const warning = `This replaces the jobs and settings in ${home.root}, and sets the present ones aside.`;
    if (!session.isInteractive) throw new Refusal('conflict', `${warning} Add --yes to go on.`);
    if (!/^y/i.test((await askLine(session, `${warning} Go on? [y/N] `)) ?? ''))
      throw new Refusal('conflict', 'Nothing was restored.');
  }
  const restored = await (await import('../local/restore.ts')).restoreBackup(home, file);
  await session.print(restored, () =>
    printable(
      [
        `Restored the backup of ${restored.madeAt}. To start: muxcrew up`,
        ...(restored.previous ? [`What was here before is in ${restored.previous}`] : []),
        ...restored.unknownWorktrees.map((path) => `Kept, though its job is newer than the backup: ${path}`),
      ].join('\n'),
    ),
  );
}
