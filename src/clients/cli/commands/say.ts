import type { Command } from 'commander';
import { attachOption } from '../job-options.ts';
import { addCommand, type Session } from '../session.ts';
import { textOrFile } from '../text-input.ts';
import { printOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'say <job> [text]',
    'steer a working agent, or send a job in review back for changes',
    'say k3fa "add a test for the empty cart"',
  )
    .option('-f, --file <path>', 'read the message from a file; - is standard input')
    .addOption(attachOption())
    .handle(say);
}

type Options = { file?: string; attach?: string[] };

async function say(session: Session, id: string, given: string | undefined, options: Options, command: Command) {
  const text = await textOrFile(command, 'message', given, options.file);
  const job = await session.call('jobs.say', { id, text, attach: options.attach, env: session.env });
  if (job.state === 'backlog') session.tell('The agent will get this with its brief when the job starts.');
  await printOutcome(session, job);
}
