import type { Command } from 'commander';
import { printable } from '../../../lib/text/printable.ts';
import { followJob } from '../follow.ts';
import { addEngineOptions, addPersonaOptions, attachOption } from '../job-options.ts';
import { addCommand, Session } from '../session.ts';
import { textOrFile } from '../text-input.ts';
import { isProgress, listThreads, reportFailure, startThread, type ThreadOptions } from '../threads.ts';

export function define(program: Command): void {
  const command = addCommand(
    program,
    'research [question]',
    'have the top tier study the code and the web, and print its report',
    'research "why is checkout slow?" > report.md',
  )
    .option('-f, --file <path>', 'read the question from a file; - is standard input')
    .option('--no-wait', 'only start it; muxcrew show prints the report later')
    .option('--general', 'research that belongs to no project')
    .option('--list', 'list earlier research')
    .addOption(attachOption());
  addEngineOptions(addPersonaOptions(command)).handle(research);
}

async function research(
  given: Session,
  question: string | undefined,
  options: ThreadOptions & { wait: boolean },
  command: Command,
): Promise<void> {
  if (options.list) return listThreads(given, 'research', options);
  // Progress goes to stderr, so that stdout is the report alone.
  const progress = new Session(true, given.env);
  const text = await textOrFile(command, 'question', question, options.file);
  let thread = await startThread(given, 'research', text, options);
  progress.tell(
    progress.paint.dim(`Research ${thread.id} has started. It goes on without this command: muxcrew show ${thread.id}`),
  );
  if (options.wait) thread = await followJob(progress, thread, { isShown: isProgress });
  reportFailure(progress, thread);
  await given.print(thread, () => (thread.state === 'done' ? printable(thread.summary ?? '') : ''));
}
