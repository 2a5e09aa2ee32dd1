import type { Command } from 'commander';
import type { Input } from '../../shared/client.ts';
import { announceJob } from '../announce-job.ts';
import { addEngineOptions, fieldOption } from '../job-options.ts';
import { addCommand } from '../session.ts';

type Options = Omit<Input<'jobs.adopt'>, 'target' | 'folder' | 'env'> & { wait?: boolean };

export function define(program: Command): void {
  addEngineOptions(
    addCommand(
      program,
      'adopt <path-or-branch>',
      'check and review a worktree or branch as a job, with no agent run',
      'adopt fix-totals',
      'adopt ../shop-totals --title "Fix the totals" --wait',
    ),
  )
    .option('--base <branch-or-job>', 'merge into that branch, or build on that job')
    .addOption(fieldOption('title'))
    .addOption(fieldOption('check'))
    .addOption(fieldOption('host'))
    .option('--wait', 'follow the job to review, answering here')
    .handle(async (session, target: string, { wait, ...options }: Options) => {
      const job = await session.call('jobs.adopt', { ...options, target, folder: process.cwd(), env: session.env });
      await announceJob(session, job, wait);
    });
}
