import type { Command } from 'commander';
import type { Input } from '../../shared/client.ts';
import { announceJob } from '../announce-job.ts';
import { addEngineOptions, attachOption, fieldOption } from '../job-options.ts';
import { addCommand, type Session } from '../session.ts';
import { textOrFile } from '../text-input.ts';

type Options = Omit<Input<'jobs.fork'>, 'id' | 'text' | 'env'> & { file?: string; wait?: boolean };

export function define(program: Command): void {
  const command = addCommand(
    program,
    'fork <job> [text]',
    'start a second job with the same files and conversation so far',
    'fork k3fa "try it without the cache"',
    'fork k3fa --tier complex',
  ).option('-f, --file <path>', 'read the message from a file; - is standard input');
  addEngineOptions(command)
    .addOption(fieldOption('title'))
    .addOption(attachOption())
    .option('--wait', 'follow the fork to review or its end, answering here')
    .handle(fork);
}

async function fork(
  session: Session,
  id: string,
  given: string | undefined,
  { file, wait, ...options }: Options,
  command: Command,
): Promise<void> {
  const text = (given ?? file) === undefined ? undefined : await textOrFile(command, 'message', given, file);
  await announceJob(session, await session.call('jobs.fork', { ...options, id, text, env: session.env }), wait);
}
