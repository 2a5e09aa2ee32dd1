import { type Command, Option } from 'commander';
import { listIn } from '../../../lib/text/clip.ts';
import type { Input } from '../../shared/client.ts';
import { announceJob } from '../announce-job.ts';
import {
  addFieldOptions,
  addPersonaOptions,
  alsoOption,
  attachOption,
  collect,
  noAlsoOption,
  otherRepositoriesIn,
} from '../job-options.ts';
import { addCommand, type Session } from '../session.ts';
import { textOrFile } from '../text-input.ts';

type Options = Omit<Input<'jobs.create'>, 'brief' | 'folder' | 'env' | 'also' | 'resume'> & {
  resume?: string | true;
  also?: string[] | false;
  file?: string;
  wait?: boolean;
  print?: boolean;
  skill?: string[];
  page?: string[];
  bakeoff?: string[];
};

const CARRY_ON = 'Carry on with what we were doing. If nothing is left to do, say so.';

export function define(program: Command): void {
  const command = addCommand(
    program,
    'run [brief]',
    'start a job in the project of this folder',
    'run "fix the failing test"',
    'run --file brief.md --mode reviewed --wait',
  ).option('-f, --file <path>', 'read the brief from a file; - is standard input');
  addFieldOptions(addPersonaOptions(command), 'task')
    .option('--unattended', 'refuse whatever the agent would ask you, so that it never waits')
    .option('--from <branch>', 'continue that local or remote branch; it stays where it is')
    .option('--from-pr <number>', 'continue or review that pull request; its address will do too')
    .option('--base <branch-or-job>', 'merge into that branch, or build on that job')
    .option('--with-changes', 'start with a copy of your uncommitted changes')
    .option('--no-with-changes', 'leave them out, with --resume too')
    .addOption(
      new Option('--resume [id]', 'continue a conversation from the plain CLI; with no id, choose one').conflicts([
        'bakeoff',
        'team',
      ]),
    )
    .addOption(alsoOption())
    .addOption(noAlsoOption())
    .addOption(attachOption())
    .option('--page <name>', 'send a wiki page along; can be repeated', collect)
    .option('--outside', "the brief is somebody else's text, so no project manager may start it")
    .addOption(new Option('--backlog', 'file the job without starting it').conflicts('wait'))
    .addOption(
      new Option('--bakeoff <contenders>', 'a job for each of these, like ENGINE,ENGINE:TIER,ENGINE:MODEL')
        .argParser((typed) => listIn(typed))
        .conflicts(['engine', 'model', 'tier', 'wait']),
    )
    .addOption(new Option('--team <name>', 'have a team do it; one of: muxcrew team ls').conflicts('bakeoff'))
    .addOption(
      new Option('-p, --print', 'run it unattended, print its result and exit by its outcome').conflicts([
        'wait',
        'backlog',
        'bakeoff',
      ]),
    )
    .option('--wait', 'follow the job to review or its end, answering here')
    .handle(run);
}

async function run(
  session: Session,
  text: string | undefined,
  { file, wait, skill: skills, page: pages, bakeoff: on, print, also: others, resume: given, ...options }: Options,
  command: Command,
): Promise<void> {
  const { env } = session;
  // In `run --resume "do this"`, the parser takes the brief for an id. No id has a space.
  const isBrief = typeof given === 'string' && /\s/.test(given) && (text ?? file) === undefined;
  const [typed, named] = isBrief ? [given, true as const] : [text, given];
  const hasBrief = (typed ?? file) !== undefined;
  const brief = named && !hasBrief ? CARRY_ON : await textOrFile(command, 'brief', typed, file);
  const resume =
    named === true
      ? await (await import('../resume/choose.ts')).chooseConversation(session, options.engine, hasBrief)
      : named;
  if (named === true && !resume) return;
  const also = otherRepositoriesIn(others);
  const request = { ...options, also, skills, pages, brief, folder: process.cwd(), env };
  if (on) {
    const all = await session.call('bakeoff.start', { ...request, on });
    return (await import('../views/contenders.ts')).printContenders(session, all, `muxcrew compare ${all[0]?.id}`);
  }
  const job = await session.call('jobs.create', { ...request, resume, unattended: options.unattended ?? print });
  await (print ? (await import('../headless.ts')).printResult(session, job) : announceJob(session, job, wait));
}
