import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { attachToWindow, awaitWindow } from '../tmux-window.ts';
import { printOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'takeover <job>',
    "go on in the CLI's own interface, outside muxcrew's guards; exit it to hand the job in",
    'takeover k3fa',
  ).handle(async (session, prefix: string) => {
    const { id } = await session.call('jobs.takeover', { id: prefix, env: session.env });
    const window = await awaitWindow(session, id);
    if (window && session.isInteractive && !session.isJson) await attachToWindow(window);
    await printOutcome(session, await session.call('jobs.get', { id }));
  });
}
