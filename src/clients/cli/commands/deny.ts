import type { Command } from 'commander';
import { digestOption } from '../job-options.ts';
import { addCommand } from '../session.ts';
import { renderAnswered } from '../views/decision.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'deny <decision>',
    'say no to a decision in the inbox',
    'deny m7qe --note "use the test database"',
  )
    .option('--note <text>', 'tell the agent why, or what to do instead')
    .addOption(digestOption())
    .handle(async (session, id: string, more: { note?: string; digest?: string }) => {
      const decision = await session.call('decisions.answer', { id, role: 'deny', ...more });
      await session.print(decision, () => renderAnswered(decision, session.paint));
    });
}
