import { oneLine } from '../../lib/text/visible.ts';
import { describePlace } from '../shared/hosts.ts';
import { describeTier } from '../shared/phrases.ts';
import type { Job, Session } from './session.ts';
import { renderJob, renderOutcome } from './views/job.ts';

const NAMED_PATHS = 3;

/** Says how a new job will run, and with `wait` follows it. */
export async function announceJob(session: Session, filed: Job, wait = false): Promise<void> {
  const { paint } = session;
  let job = filed;
  if (job.state !== 'failed') session.tell(paint.dim(describePlan(job)));
  if (job.state !== 'failed' && job.state !== 'backlog' && !session.isJson) await warnOfUncommitted(session, job);
  if (wait) {
    session.tell(paint.dim(`Following job ${job.id}. Ctrl-C stops following; the job goes on.`));
    job = await (await import('./follow.ts')).followJob(session, job);
    session.tell('');
  }
  await session.print(job, () => (job.state === 'review' ? renderJob : renderOutcome)(job, paint));
  if (job.state !== 'failed' && job.state !== 'cancelled') return;
  if (session.isJson) session.tell(renderOutcome(job, paint));
  process.exitCode = 1;
}

async function warnOfUncommitted(session: Session, { id }: Job): Promise<void> {
  // The job is under way, so a checkout that git cannot read is no reason to exit as if it were not.
  const paths = await session.client.call('jobs.uncommitted', { id }).catch(() => []);
  if (paths.length === 0) return;
  const rest = paths.length > NAMED_PATHS ? ` and ${paths.length - NAMED_PATHS} more` : '';
  const named = oneLine(paths.slice(0, NAMED_PATHS).join(', '));
  session.tell(session.paint.yellow(`It starts without your uncommitted changes to ${named}${rest}.`));
}

function describePlan(job: Job): string {
  const { engine, mode, setupCommand, checkCommand, base } = job;
  const tier = job.tier ? [`tier: ${describeTier(job)}`] : [];
  const setup = setupCommand ? [`set-up: ${setupCommand}`] : [];
  return oneLine(
    [
      ...(job.agent ? [`@${job.agent}`] : []),
      job.crew ? `${job.crew.pattern} ${job.crew.name}` : engine,
      describePlace(job.host) ?? [],
      ...tier,
      mode,
      base ? `from ${job.startedFrom ? `${job.startedFrom}, for ` : ''}${base}` : 'edits in place',
      ...setup,
      `check: ${checkCommand ?? 'none'}`,
    ]
      .flat()
      .join(' · '),
  );
}
