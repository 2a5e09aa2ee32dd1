import { extraFacts } from '../../../panes/job-extras.ts';
import { describeModels, describeTier, tokens } from '../../../panes/phrases.ts';
import type { JobState } from '../../jobs/states.ts';
import { ENDED_STATES } from '../../jobs/states.ts';
import { describeStanding, isNear, isReached } from '../../spend/standing.ts';
import { indent, shorten } from '../../text/clip.ts';
import type { Palette } from '../../text/palette.ts';
import { printable } from '../../text/printable.ts';
import { cost, describeSize, duration } from '../../text/quantities.ts';
import { oneLine } from '../../text/visible.ts';
import type { Job } from '../session.ts';
import { renderDecision } from './decision.ts';

const STATE_COLOURS: Record<JobState, keyof Palette> = {
  backlog: 'dim',
  queued: 'dim',
  running: 'blue',
  waiting: 'yellow',
  checking: 'blue',
  review: 'magenta',
  merging: 'blue',
  done: 'green',
  failed: 'red',
  cancelled: 'dim',
};

export function statePainter(state: JobState, paint: Palette) {
  return paint[STATE_COLOURS[state]];
}

/** Where a job stands and what to do next, for the end of a command. */
export function renderOutcome(job: Job, paint: Palette): string {
  const reason = job.reason ? [indent(printable(job.reason), '  ')] : [];
  const near = ENDED_STATES.includes(job.state)
    ? []
    : job.caps.filter((cap) => isNear(cap) && !(job.isHeld && isReached(cap)));
  const warnings = near.map((cap) => paint.yellow(`  ${describeStanding(cap)}`));
  const pull = job.pullRequest?.isOpen ? [`  ${oneLine(job.pullRequest.url)}`] : [];
  return [headline(job, paint), ...reason, ...pull, ...warnings, ...nextSteps(job, paint)].join('\n');
}

export function renderJob(job: Job, paint: Palette): string {
  const checkState = job.check && (job.check.passed ? paint.green(' passed') : paint.red(' failed'));
  const plan = job.plans.findLast(({ approved }) => approved);
  const facts: [string, string | null][] = [
    ['reason', job.reason && printable(job.reason)],
    ['project', oneLine(job.project)],
    ['branch', job.branch && oneLine(`${job.branch}, for ${job.base}`)],
    ['worktree', job.cleanup === 'removed' ? null : job.worktree && oneLine(job.worktree)],
    ['kept as', job.recoveryRef],
    ['skills', job.skills.join(', ')],
    ['attached', job.attachments.map(({ path }) => oneLine(path)).join('\n')],
    ['origin', job.origin === 'person' ? null : job.origin],
    [
      'agent',
      oneLine(
        [
          job.agent && `@${job.agent}`,
          job.engine,
          job.model,
          job.kind === 'job' || job.kind === 'member' ? job.mode : `a ${job.kind} that only reads`,
        ]
          .filter(Boolean)
          .join(' · '),
      ),
    ],
    ['crew', job.crew && `${oneLine(job.crew.name)} (${job.crew.pattern}): muxcrew team room ${job.id}`],
    ['tier', describeTier(job)],
    ['priority', job.priority === 'normal' ? null : job.priority],
    ['set-up', job.setupCommand && oneLine(job.setupCommand)],
    ['check', job.kind !== 'job' ? null : job.checkCommand ? oneLine(job.checkCommand) + (checkState ?? '') : 'none'],
    ['changes', job.diffSize && describeSize(job.diffSize)],
    ...extraFacts(job),
    ['bake-off', job.bakeoff && `muxcrew compare ${job.id}`],
    ['port', job.port === null ? null : String(job.port)],
    ['spend', `${cost(job.spend)} ${paint.dim(`(${tokens(job.spend)})`)}`],
    ['models', paintModels(job, paint).join('\n')],
    ['caps', job.caps.map((cap) => (isNear(cap) ? paint.yellow : String)(describeStanding(cap))).join('\n')],
    ['runs', job.runs.map((run) => `${run.purpose} ${paint.dim(run.outcome ?? run.state)}`).join(', ') || null],
    ['brief', job.brief.trim() === job.title ? null : printable(shorten(job.brief.trim(), 1000))],
    [
      'plan',
      plan
        ? `${paint.dim(`version ${job.plans.indexOf(plan) + 1}, by the ${plan.by}`)}\n${printable(plan.text.trim())}`
        : null,
    ],
    [
      'summary',
      job.state === 'review'
        ? null
        : job.summary && printable(job.kind === 'job' ? shorten(job.summary.trim(), 2000) : job.summary.trim()),
    ],
  ];
  const lines = facts.flatMap(([name, value]) =>
    value ? `  ${paint.dim(name.padEnd(9))}${indent(value, ' '.repeat(11)).trimStart()}` : [],
  );
  const decisions = job.decisions.map((decision) => `\n${renderDecision(decision, paint)}`);
  const comments = job.comments.length > 0 ? [`\n${renderComments(job.comments, paint)}`] : [];
  return [
    headline(job, paint),
    ...lines,
    ...comments,
    ...(decisions.length > 0 ? decisions : nextSteps(job, paint)),
  ].join('\n');
}

export function renderComments(comments: Job['comments'], paint: Palette): string {
  const render = ({ author, by, text, createdAt }: Job['comments'][number]) =>
    `${paint.bold(oneLine(by === 'agent' ? `@${author}` : author))} ${paint.dim(`${duration(Date.now() - Date.parse(createdAt))} ago`)}\n${indent(printable(text).trim(), paint.dim('│ '))}`;
  return comments.map(render).join('\n');
}

function paintModels(job: Job, paint: Palette): string[] {
  return describeModels(job).map(({ used, beside }) => `${used} ${paint.dim(`(${beside})`)}`);
}

function headline({ id, state, title, inPlace }: Job, paint: Palette): string {
  return `${paint.bold(id)}  ${statePainter(state, paint)(state)}  ${oneLine(title)}${inPlace ? paint.yellow('  (edits in place)') : ''}`;
}

function nextSteps(job: Job, paint: Palette): string[] {
  const { id } = job;
  const again = job.isDiscarded ? [`restore ${id}`] : [`retry ${id}`, `discard ${id}`];
  const steps: Partial<Record<JobState, string[]>> = {
    backlog: [`start ${id}`],
    queued: [`attach ${id}`],
    running: [`attach ${id}`],
    waiting: [
      job.decisions.length > 0 ? 'inbox' : `say ${id} TEXT`,
      job.runs.every(({ state }) => state === 'ended') ? `diff ${id}` : `attach ${id}`,
    ],
    review: [
      `diff ${id}`,
      job.pullRequest?.isOpen
        ? `pr ${job.decisions.some(({ kind }) => kind === 'merge') ? 'open' : 'show'} ${id}`
        : `merge ${id}`,
      `say ${id} TEXT`,
    ],
    failed: [`log ${id}`, ...again],
    cancelled: again,
  };
  const whileHeld = [job.state === 'waiting' ? 'inbox' : 'queue', `cancel ${id}`];
  const commands = (job.isHeld ? whileHeld : (steps[job.state] ?? [])).map((step) => `muxcrew ${step}`);
  return commands.length > 0 ? [paint.dim(`  next: ${commands.join(' · ')}`)] : [];
}
