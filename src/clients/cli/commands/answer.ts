import type { Command } from 'commander';
import { digestOption } from '../job-options.ts';
import { addCommand } from '../session.ts';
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
    .addOption(digestOption())
    .handle(async (session, id: string, options: string[], more: { note?: string; digest?: string }) => {
      const decision = await session.call('decisions.answer', { id, options, ...more });
      await session.print(decision, () => renderAnswered(decision, session.paint));
    });
}
