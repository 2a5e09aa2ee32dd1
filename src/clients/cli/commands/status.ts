import type { Command } from 'commander';
import { isTransient } from '../../../core/api/transport.ts';
import { describeGlance } from '../../shared/phrases.ts';
import { addCommand, type Session } from '../session.ts';
import { printStatus } from '../status.ts';

export function define(program: Command): void {
  addCommand(program, 'status', 'tell whether the daemon runs', 'status --json', 'status --line')
    .option('--line', "the inbox, today's spend and the queue in one line, for a status bar")
    .handle((session, { line }: { line?: boolean }) => (line ? printLine(session) : printStatus(session)));
}

async function printLine(session: Session): Promise<void> {
  const glance = await session.client
    .call('crew.glance', {})
    .catch((error) => (isTransient(error) ? null : Promise.reject(error)));
  await session.print(glance, () => (glance ? Object.values(describeGlance(glance)).join(' · ') : 'muxcrew is off'));
}
