import { type Command, Option } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { landJob, landJobs } from '../land.ts';
import { addCommand } from '../session.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'merge <job> [more...]',
    'land jobs in review, once the merged result passes the check',
    'merge k3fa',
    'merge k3fa m7qe x2pd',
    'merge k3fa --message "fix: count quantities"',
  )
    .option('-m, --message <text>', 'the commit message, in place of the one on the merge card')
    .addOption(new Option('-e, --edit', 'change the commit message in $EDITOR first').conflicts('message'))
    .handle((session, id: string, more: string[], { message, edit }: { message?: string; edit?: boolean }) => {
      if (more.length === 0)
        return landJob(session, id, { edit, reword: message === undefined ? undefined : () => message });
      if (edit || message !== undefined)
        throw new Refusal('invalid', 'Each job lands as a commit of its own, so a message goes with only one job.');
      return landJobs(session, [id, ...more]);
    });
}
