import type { Command } from 'commander';
import { openShell } from '../review/job-shell.ts';
import { addCommand } from '../session.ts';
import { printOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'shell <job>',
    "open your shell in a job's worktree, with the job's environment",
    'shell k3fa',
    'shell k3fa < script.sh',
  ).handle(async (session, id: string) => {
    const job = await openShell(session, id);
    await printOutcome(session, job);
    // At a terminal, a shell's exit code is only that of whatever was typed last.
    if (job.shell.exitCode !== 0 && !process.stdin.isTTY) process.exitCode = 1;
  });
}
