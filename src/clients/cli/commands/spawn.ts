import type { Command } from 'commander';
import { oneLine } from '../../../lib/text/visible.ts';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  addCommand(program, 'spawn <role> <job>', "add a member to a job's team", 'spawn coder k3fa').handle(spawn);
}

async function spawn(session: Session, role: string, id: string): Promise<void> {
  const job = await session.call('teams.spawn', { id, role, env: session.env });
  await session.print(job, () => `Another ${oneLine(role)} has joined. See: muxcrew team room ${job.id}`);
}
