import { type Command, Option } from 'commander';
import { oneLine, visible } from '../../../lib/text/visible.ts';
import { describeHostFault } from '../../shared/hosts.ts';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  addCommand(program, 'diff <job>', 'show what a job changes, committed or not', 'diff k3fa', 'diff k3fa --stat')
    .option('--stat', 'list only the files')
    .option('--since-review', 'only what has changed since the review before this one')
    .addOption(new Option('--since-start', 'without the earlier work that the job began with').conflicts('sinceReview'))
    .handle(diff);
}

async function diff(
  session: Session,
  id: string,
  { stat, ...since }: { stat?: boolean; sinceReview?: boolean; sinceStart?: boolean },
): Promise<void> {
  const changes = await session.call('jobs.diff', { id, ...since, withPatch: !stat || session.isJson });
  const { paint } = session;
  if (changes.hostFault && !session.isJson) process.stderr.write(`${oneLine(describeHostFault(changes.hostFault))}\n`);
  if (changes.files.length === 0 && !session.isJson) process.stderr.write('No changes.\n');
  await session.print(changes, async () => {
    if (stat) {
      const size = (added: number | null, removed: number | null) =>
        added === null ? 'binary' : `${paint.green(`+${added}`)} ${paint.red(`-${removed}`)}`;
      const lines = changes.files.flatMap(({ path, added, removed, repository }, index, all) => [
        ...(repository && repository !== all[index - 1]?.repository ? [paint.bold(`In ${oneLine(repository)}:`)] : []),
        `${oneLine(path)}  ${size(added, removed)}`,
      ]);
      return lines.join('\n');
    }
    // A pipe gets the patch as it is, so that it still applies.
    const patch = changes.patch.replace(/\n$/, '');
    if (!process.stdout.isTTY) return patch;
    if (!patch || paint.red('.') === '.') return visible(patch);
    return (await import('../local/colour-patch.ts')).colourPatch(changes.patch, paint);
  });
}
