import { describeTier } from '../../panes/phrases.ts';
import { oneLine } from '../text/visible.ts';
import type { Job, Session } from './session.ts';
import { renderJob, renderOutcome } from './views/job.ts';

/** Says how a new job will run, and with `wait` follows it. */
export async function announceJob(session: Session, filed: Job, wait = false): Promise<void> {
  const { paint } = session;
  let job = filed;
  if (job.state !== 'failed') session.tell(paint.dim(describePlan(job)));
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

function describePlan(job: Job): string {
  const { engine, mode, setupCommand, checkCommand, base } = job;
  const tier = job.tier ? [`tier: ${describeTier(job)}`] : [];
  const setup = setupCommand ? [`set-up: ${setupCommand}`] : [];
  return oneLine(
    [
      ...(job.agent ? [`@${job.agent}`] : []),
      job.crew ? `${job.crew.pattern} ${job.crew.name}` : engine,
      ...tier,
      mode,
      base ? `from ${base}` : 'edits in place',
      ...setup,
      `check: ${checkCommand ?? 'none'}`,
    ].join(' · '),
  );
}
