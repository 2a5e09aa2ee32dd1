import { THIS_MACHINE } from '../../../core/hosts/names.ts';
import { describeCapUsage, isNear, isReached } from '../../../core/spend/cap-usage.ts';
import { indent, shorten } from '../../../lib/text/clip.ts';
import type { Palette } from '../../../lib/text/palette.ts';
import { printable } from '../../../lib/text/printable.ts';
import { cost, describeSize } from '../../../lib/text/quantities.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { ENDED_STATES, type JobState } from '../../../work/jobs/states.ts';
import { describePlace } from '../../shared/hosts.ts';
import { extraFacts, pullsOf, pullWarnings } from '../../shared/job-extras.ts';
import { describeModels, describeTier, tokens } from '../../shared/phrases.ts';
import { statePainter, timeSince } from '../../shared/print.ts';
import type { Job, Session } from '../session.ts';
import { renderDecision } from './decision.ts';

export const printOutcome = (session: Session, job: Job) => session.print(job, () => renderOutcome(job, session.paint));

/** Where a job stands and what to do next, for the end of a command. */
export function renderOutcome(job: Job, paint: Palette): string {
  const reason = job.reason ? [indent(printable(job.reason), '  ')] : [];
  const near = ENDED_STATES.includes(job.state)
    ? []
    : job.caps.filter((cap) => isNear(cap) && !(job.isHeld && isReached(cap)));
  const warnings = near.map((cap) => paint.yellow(`  ${describeCapUsage(cap)}`));
  const pull = pullsOf(job).flatMap(({ isOpen, url }) => (isOpen ? `  ${oneLine(url)}` : []));
  warnings.push(...pullWarnings(job).map((text) => paint.yellow(`  ${oneLine(text)}`)));
  if (job.hostFault && !job.reason?.includes(job.hostFault)) warnings.push(paint.yellow(`  ${oneLine(job.hostFault)}`));
  return [headline(job, paint), ...reason, ...pull, ...warnings, ...nextSteps(job, paint)].join('\n');
}

export function renderJob(job: Job, paint: Palette): string {
  const lines = factsOf(job, paint).flatMap(([name, value]) =>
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

/** A team can take fifty turns, so runs in a row that went alike are counted. */
function paintRuns({ runs }: Job, paint: Palette): string {
  const streaks: { text: string; count: number }[] = [];
  for (const { purpose, outcome, state } of runs) {
    const text = `${purpose} ${paint.dim(outcome ?? state)}`;
    const last = streaks.at(-1);
    if (last?.text === text) last.count++;
    else streaks.push({ text, count: 1 });
  }
  return streaks.map(({ text, count }) => (count > 1 ? `${text} ×${count}` : text)).join(', ');
}

function factsOf(job: Job, paint: Palette): [name: string, value: string | null][] {
  return [
    ['reason', job.decisions.some(({ kind }) => kind === 'failed') ? null : job.reason && printable(job.reason)],
    ['project', oneLine(job.project)],
    ['branch', job.branch && oneLine(`${job.branch}, for ${job.base}`)],
    ['worktree', job.cleanup === 'removed' ? null : job.worktree && oneLine(job.worktree)],
    ['kept as', job.recoveryRef],
    ['skills', job.skills.join(', ')],
    ['attached', job.attachments.map(({ path }) => oneLine(path)).join('\n')],
    ['origin', job.origin === 'person' ? null : job.origin],
    ['agent', describeWorker(job)],
    ['crew', job.crew && `${oneLine(job.crew.name)} (${job.crew.pattern}): muxcrew team room ${job.id}`],
    ['tier', describeTier(job)],

    ['set-up', job.setupCommand && oneLine(job.setupCommand)],
    ['check', job.kind === 'job' ? paintCheck(job, paint) : null],
    ['changes', job.diffSize && describeSize(job.diffSize)],
    ...extraFacts(job),
    ['bake-off', job.bakeoff && `muxcrew compare ${job.id}`],
    ['port', job.port === null ? null : String(job.port)],
    ['spend', `${cost(job.spend)} ${paint.dim(`(${tokens(job.spend)})`)}`],
    ['models', paintModels(job, paint).join('\n')],
    ['caps', job.caps.map((cap) => (isNear(cap) ? paint.yellow : String)(describeCapUsage(cap))).join('\n')],
    ['runs', paintRuns(job, paint)],
    ['brief', job.brief.trim() === job.title ? null : printable(shorten(job.brief.trim(), 1000))],
    ['plan', paintPlan(job, paint)],
    ['summary', summaryOf(job)],
  ];
}

function describeWorker({ agent, engine, model, kind, mode }: Job): string {
  const freedom = kind === 'job' || kind === 'member' ? mode : `a ${kind} that only reads`;
  return oneLine([agent && `@${agent}`, engine, model, freedom].filter(Boolean).join(' · '));
}

function paintCheck({ checkCommand, check }: Job, paint: Palette): string {
  if (!checkCommand) return 'none';
  const outcome = check && (check.passed ? paint.green(' passed') : paint.red(' failed'));
  return oneLine(checkCommand) + (outcome ?? '');
}

function paintPlan({ plans }: Job, paint: Palette): string | null {
  const plan = plans.findLast(({ approved }) => approved);
  if (!plan) return null;
  return `${paint.dim(`version ${plans.indexOf(plan) + 1}, by the ${plan.by}`)}\n${printable(plan.text.trim())}`;
}

/** In review, or while a reply is asked for, a card shows it. A thread's is its answer, and so is not cut. */
function summaryOf({ state, status, kind, summary }: Job): string | null {
  if (state === 'review' || status?.kind === 'asks-reply' || !summary) return null;
  return printable(kind === 'job' ? shorten(summary.trim(), 2000) : summary.trim());
}

export function renderComments(comments: Job['comments'], paint: Palette): string {
  function render({ author, by, text, createdAt }: Job['comments'][number]): string {
    const name = paint.bold(oneLine(by === 'agent' ? `@${author}` : author));
    const age = paint.dim(`${timeSince(createdAt)} ago`);
    return `${name} ${age}\n${indent(printable(text).trim(), paint.dim('│ '))}`;
  }
  return comments.map(render).join('\n');
}

function paintModels(job: Job, paint: Palette): string[] {
  return describeModels(job).map(({ used, beside }) => `${used} ${paint.dim(`(${beside})`)}`);
}

function headline({ id, state, title, inPlace, host }: Job, paint: Palette): string {
  const place = inPlace
    ? paint.yellow('  (edits in place)')
    : host === THIS_MACHINE
      ? ''
      : paint.dim(`  (${describePlace(host)})`);
  return `${paint.bold(id)}  ${statePainter(state, paint)(state)}  ${oneLine(title)}${place}`;
}

function nextSteps(job: Job, paint: Palette): string[] {
  const { id } = job;
  const again = job.isDiscarded ? [`restore ${id}`] : [`retry ${id}`, `discard ${id}`];
  const onGitHub = job.decisions.some(({ kind }) => kind === 'merge') ? 'pr open' : 'pr show';
  const steps: Partial<Record<JobState, string[]>> = {
    backlog: [`start ${id}`],
    queued: [`attach ${id}`],
    running: [`attach ${id}`],
    waiting: [
      ...(job.decisions.length > 0 ? ['inbox'] : []),
      ...(job.pullRequest?.continued && job.status?.kind === 'asks-reply' ? [`review ls ${id}`] : []),
      ...(job.decisions.every(({ kind }) => kind === 'reply' || kind === 'paused') ? [`say ${id} TEXT`] : []),
      job.runs.every(({ state }) => state === 'ended') ? `diff ${id}` : `attach ${id}`,
    ],
    review: [
      `diff ${id}`,
      pullsOf(job).some(({ isOpen }) => isOpen)
        ? `${onGitHub} ${id}`
        : job.stackedOn
          ? `show ${job.stackedOn}`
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
