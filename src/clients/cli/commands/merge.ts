import { type Command, Option } from 'commander';
import { landJob } from '../land.ts';
import { addCommand } from '../session.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'merge <job>',
    'land a job in review, once the merged result passes the check',
    'merge k3fa',
    'merge k3fa --message "fix: count quantities"',
  )
    .option('-m, --message <text>', 'the commit message, in place of the one on the merge card')
    .addOption(new Option('-e, --edit', 'change the commit message in $EDITOR first').conflicts('message'))
    .handle((session, id: string, { message, edit }: { message?: string; edit?: boolean }) =>
      landJob(session, id, { edit, reword: message === undefined ? undefined : () => message }),
    );
}
