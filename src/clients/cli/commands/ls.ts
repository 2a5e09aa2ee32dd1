import { type Command, Option } from 'commander';
import { THIS_MACHINE } from '../../../core/hosts/names.ts';
import { firstLine } from '../../../lib/text/clip.ts';
import { cost } from '../../../lib/text/quantities.ts';
import { canPush, describeUpstream, isNoteworthy } from '../../../lib/text/upstream.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { ENDED_STATES, JOB_STATES, type JobState } from '../../../work/jobs/states.ts';
import { statePainter, timeSince } from '../../shared/print.ts';
import { addCommand, type Session, scopeOf } from '../session.ts';
import { type Cell, renderTable } from '../views/table.ts';

const SHOWN_ENDED = 15;

interface Options {
  all?: boolean;
  search?: string;
  state?: JobState[];
  engine?: string;
}

export function define(program: Command): void {
  addCommand(program, 'ls', "list this project's jobs, and what each waits for", 'ls', 'ls --all --json')
    .option('-a, --all', 'every job of every project')
    .option('--search <words>', 'only jobs with all these words in their id, title, brief, reason, engine or model')
    .addOption(new Option('--state <state...>', 'only jobs in these states').choices(JOB_STATES))
    .option('--engine <id>', 'only jobs on this engine')
    .handle(listJobs);
}

export async function listJobs(session: Session, options: Options): Promise<void> {
  const { paint } = session;
  const { search, state: states, engine } = options;
  const isFiltered = (search ?? states ?? engine) !== undefined;
  const which = { ...scopeOf(options), search, states, engine };
  // It can be megabytes, so it is passed on unread.
  if (session.isJson) return void process.stdout.write(`${await session.callForText('jobs.list', which)}\n`);
  const endedLimit = options.all || isFiltered ? undefined : SHOWN_ENDED;
  const [jobs, bases] = await Promise.all([
    session.call('jobs.list', { ...which, endedLimit }),
    session.call('bases.list', scopeOf(options)),
  ]);
  await session.print(jobs, async () => {
    if (jobs.length === 0 && isFiltered) return 'No job fits.';
    if (jobs.length === 0) return 'No jobs here yet. Start one: muxcrew run "fix the failing test"';
    const spansProjects = jobs.some(({ project }) => project !== jobs[0]?.project);
    const hasHosts = jobs.some(({ host }) => host !== THIS_MACHINE);
    const columns = [
      'JOB',
      'STATE',
      'AGE',
      'COST',
      ...(hasHosts ? [{ title: 'HOST', shrinksTo: 6 }] : []),
      ...(spansProjects ? [{ title: 'PROJECT', shrinksTo: 8 }] : []),
      { title: 'TITLE', shrinksTo: 16 },
      { title: 'NOTE', shrinksTo: spansProjects ? 14 : 24 },
    ];
    const rows = jobs.map((job): Cell[] => [
      job.id,
      [job.state, statePainter(job.state, paint)],
      timeSince(job.createdAt),
      cost(job.spend),
      ...(hasHosts ? [job.host] : []),
      ...(spansProjects ? [job.project.split('/').at(-1) ?? ''] : []),
      job.inPlace ? `(edits in place) ${job.title}` : job.title,
      job.state === 'waiting' ? [job.reason ?? '', paint.yellow] : [firstLine(job.reason ?? ''), paint.dim],
    ]);
    const needing = jobs.filter(({ state }) => state === 'waiting' || state === 'review' || state === 'failed').length;
    const isCut = jobs.filter(({ state }) => ENDED_STATES.includes(state)).length === endedLimit;
    return [
      await renderTable(columns, rows, paint.dim),
      ...(needing > 0
        ? [paint.yellow(`\n${needing === 1 ? '1 job needs' : `${needing} jobs need`} you: muxcrew inbox`)]
        : []),
      ...bases.filter(isNoteworthy).map((base) => {
        const next = base.behind > 0 ? 'update' : canPush(base) ? 'push' : 'show';
        const project = options.all || spansProjects ? `${base.project}: ` : '';
        return paint.yellow(oneLine(`${project}${describeUpstream(base)}: muxcrew base ${next} ${base.branch}`));
      }),
      ...(isCut
        ? [paint.dim(`Of the jobs that have ended, these are the last ${SHOWN_ENDED}. For all: muxcrew ls --all`)]
        : []),
    ].join('\n');
  });
}
