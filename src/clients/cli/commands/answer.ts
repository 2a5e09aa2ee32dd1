import type { Command } from 'commander';
import { addCommand, withSession } from '../session.ts';
import { renderAnswered } from '../views/decision.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'answer <decision> [options...]',
    "choose among a decision's options, by label, id or number",
    'answer m7qe Postgres',
    'answer m7qe 1 3',
  )
    .option('--note <text>', 'your own words, beside the options or in their place')
    .action(
      withSession(async (session, id: string, options: string[], { note }: { note?: string }) => {
        const decision = await session.call('decisions.answer', { id, options, note });
        await session.print(decision, () => renderAnswered(decision, session.paint));
      }),
    );
}
