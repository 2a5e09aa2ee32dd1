import type { Command } from 'commander';
import { addCommand, withSession } from '../session.ts';
import { renderAnswered } from '../views/decision.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'deny <decision>',
    'say no to a decision in the inbox',
    'deny m7qe --note "use the test database"',
  )
    .option('--note <text>', 'tell the agent why, or what to do instead')
    .action(
      withSession(async (session, id: string, { note }: { note?: string }) => {
        const decision = await session.call('decisions.answer', { id, role: 'deny', note });
        await session.print(decision, () => renderAnswered(decision, session.paint));
      }),
    );
}
