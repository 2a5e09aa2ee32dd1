import type { Command } from 'commander';
import { addCommand } from '../session.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'interrupt <job>',
    "end the agent's turn; it then waits for your next message",
    'interrupt k3fa',
  ).handle(async (session, id: string) => {
    const job = await session.call('jobs.interrupt', { id });
    await session.print(job, () => `Its agent is being interrupted. To go on: muxcrew say ${job.id} TEXT`);
  });
}
