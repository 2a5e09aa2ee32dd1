import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { newId } from '../../lib/ids.ts';
import { Refusal } from '../../lib/refusal.ts';
import { inheritable } from '../../system/process/environment.ts';
import { ACTIVE_STATES } from '../../work/jobs/states.ts';
import type { Output } from '../shared/client.ts';
import type { Job, Session } from './session.ts';
import { watchJob } from './watch.ts';

/** Where a job can be watched. If it is between two runs, this waits for the next; null once there will be none. */
export async function awaitWindow(session: Session, id: string) {
  for (let hasSaidSo = false; ; hasSaidSo = true) {
    const job = await session.call('jobs.get', { id });
    const window = await session.call('jobs.window', { id });
    if (window || !willGetWindow(job)) return window;
    if (!hasSaidSo && job.state === 'queued')
      session.tell(`Job ${job.id} is queued; waiting for its window. Ctrl-C leaves it queued.`);
    await watchJob(session, job, (now) => now !== job);
  }
}

/** Shows a window in this terminal until the person leaves, or the job has no more runs. */
export async function attachToWindow({ socket, session, windowId }: NonNullable<Output<'jobs.window'>>): Promise<void> {
  // Clients of one session all show the same window, so each viewer gets a session of their own.
  const own = `view-${newId()}`;
  const isInside = process.env.TMUX?.startsWith(`${socket},`);
  const commands = isInside
    ? ['select-window', '-t', `:${windowId}`]
    : [
        ...['new-session', '-t', `=${session}`, '-s', own, ';'],
        ...['set-option', 'destroy-unattached', 'on', ';'],
        ...['select-window', '-t', `=${own}:${windowId}`],
      ];
  // Without TMUX in its environment, tmux agrees to run inside the person's own.
  const tmux = spawn('tmux', ['-u', '-S', socket, ...commands], {
    // tmux draws on the terminal of its input, and prints only "[detached]".
    stdio: ['inherit', 'ignore', 'inherit'],
    env: isInside ? process.env : inheritable(process.env),
  });
  const [exitCode] = await once(tmux, 'exit');
  if (exitCode === null) throw new Refusal('unavailable', 'tmux was ended by a signal. The job goes on.');
}

function willGetWindow({ state, runs, isHeld, decisions }: Job): boolean {
  // One that waits with no run goes on only once the person has answered.
  const isIdle = state === 'waiting' && runs.every((run) => run.state === 'ended');
  return ACTIVE_STATES.includes(state) && !isHeld && !isIdle && !decisions.some(({ kind }) => kind === 'trust');
}
