import type { Command } from 'commander';
import { megabytes } from '../../../lib/text/quantities.ts';
import { describeCleanup } from '../../shared/job-extras.ts';
import { wholeNumber } from '../numbers.ts';
import { addCommand, type Session } from '../session.ts';
import { renderTable } from '../views/table.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'gc',
    'free the worktrees, journals and checkpoints of ended jobs, and ready worktrees, in all projects',
    'gc --dry-run',
    'gc --older-than 7',
  )
    .option('-n, --dry-run', 'only report')
    .option('--older-than <days>', 'default: any age if it landed or was discarded, else retention_days', wholeNumber)
    .option(
      '--kept',
      'also delete their kept files, and the checkpoints of those that edited in place; there is no other copy',
    )
    .handle(collect);
}

async function collect(
  session: Session,
  { dryRun: isDry, olderThan: days, kept: withKept }: { dryRun?: boolean; olderThan?: number; kept?: boolean },
): Promise<void> {
  const usage = await session.call('disk.collect', { days, isDry, withKept });
  const columns = [
    'JOB',
    'WORKTREE',
    'JOURNALS',
    'CHECKPOINTS',
    'FILES',
    { title: 'TITLE', shrinksTo: 12 },
    { title: 'KEPT BECAUSE', shrinksTo: 30 },
  ];
  const rows = usage.map(({ id, worktreeBytes, journalBytes, checkpoints, keptBytes, title, keptBecause }) => [
    id,
    megabytes(worktreeBytes),
    megabytes(journalBytes),
    String(checkpoints),
    keptBytes > 0 ? megabytes(keptBytes) : '',
    title,
    keptBecause ?? '',
  ]);
  await session.print(usage, async () =>
    rows.length > 0
      ? `${await renderTable(columns, rows, session.paint.dim)}\n${describeCleanup(usage, isDry)}`
      : 'There is nothing to free.',
  );
}
