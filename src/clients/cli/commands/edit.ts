import type { Command } from 'commander';
import { readText } from '../../../lib/text/file.ts';
import { LONGEST_MESSAGE_BYTES } from '../../../work/tasks/input-limits.ts';
import type { Input } from '../../shared/client.ts';
import { editText } from '../editor.ts';
import { addFieldOptions, attachOption, withUnset } from '../job-options.ts';
import { addCommand, type Session } from '../session.ts';
import { renderJob } from '../views/job.ts';

type Options = Omit<Input<'jobs.edit'>, 'id'> & { file?: string };

export function define(program: Command): void {
  const command = addCommand(
    program,
    'edit <job>',
    'change a job; with no option, its brief in $EDITOR',
    'edit k3fa --budget 5',
    'edit k3fa --title "Fix the cart"',
  )

    .option('--brief <text>', 'until the job has started')
    .option('-f, --file <path>', 'read the brief from a file; - is standard input');
  addFieldOptions(command, 'task', { isEdit: true }).addOption(attachOption()).handle(edit);
}

async function edit(session: Session, prefix: string, { file, ...changes }: Options, command: Command): Promise<void> {
  if (file !== undefined && changes.brief !== undefined) command.error('error: give either --brief or --file');
  if (file !== undefined) changes.brief = await readText(file, LONGEST_MESSAGE_BYTES);
  if (Object.keys(changes).length === 0) {
    if (!session.isInteractive) command.error('error: say what to change');
    const { id, brief } = await session.call('jobs.get', { id: prefix });
    // Asked before the editor opens, so that nobody types a brief that is then refused.
    await session.call('jobs.edit', { id, brief });
    changes.was = { brief };
    changes.brief = await editText(session, brief, 'brief.md');
  }
  const job = await session.call('jobs.edit', { ...withUnset(changes), id: prefix, env: session.env });
  await session.print(job, () => renderJob(job, session.paint));
}
