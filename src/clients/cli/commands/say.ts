import type { Command } from 'commander';
import { attachOption } from '../job-options.ts';
import { addCommand, withSession } from '../session.ts';
import { textOrFile } from '../text-input.ts';
import { renderOutcome } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'say <job> [text]',
    'steer a working agent, or send a job in review back for changes',
    'say k3fa "add a test for the empty cart"',
  )
    .option('-f, --file <path>', 'read the message from a file; - is standard input')
    .addOption(attachOption())
    .action(
      withSession(
        async (
          session,
          id: string,
          given: string | undefined,
          { file, attach }: { file?: string; attach?: string[] },
          command: Command,
        ) => {
          const job = await session.call('jobs.say', {
            id,
            text: await textOrFile(command, 'message', given, file),
            attach,
            env: session.env,
          });
          if (job.state === 'backlog') session.tell('The agent will get this with its brief when the job starts.');
          await session.print(job, () => renderOutcome(job, session.paint));
        },
      ),
    );
}
