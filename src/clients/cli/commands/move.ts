import { Argument, type Command } from 'commander';
import { COLUMNS, type Column } from '../../../work/board/columns.ts';
import { PLACES, type Place } from '../../../work/board/priorities.ts';
import { addCommand, type Session } from '../session.ts';
import { printOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'move <job>',
    'put a job in a column of the board; progress starts it',
    'move k3fa progress',
    'move k3fa backlog before m7qe',
  )
    .addArgument(new Argument('<column>').choices(COLUMNS))
    .addArgument(new Argument('[place]').choices(PLACES))
    .argument('[other]', 'the job that it goes before or after')
    .handle(move);
}

async function move(session: Session, id: string, column: Column, place?: Place, other?: string): Promise<void> {
  await printOutcome(session, await session.call('jobs.move', { id, column, place, other, env: session.env }));
}
