import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import type { TerminalCommand } from '../../core/hosts/machine.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { Refusal } from '../../lib/refusal.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { viewWindow } from '../../system/tmux/view-window.ts';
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
      session.tell(
        `Job ${job.id} is queued${job.isHeld ? ` (${oneLine(job.reason ?? '')})` : ''}; waiting for its window. Ctrl-C leaves it queued.`,
      );
    await watchJob(session, job, (now) => now !== job);
  }
}

/** Shows a window in this terminal until the person leaves, or the job has no more runs. */
export async function attachToWindow({ socket, windowId, command }: NonNullable<Output<'jobs.window'>>): Promise<void> {
  const exitCode = await (command ? runInTerminal(command, 'inherit') : viewWindow(socket, windowId));
  if (exitCode === null) throw new Refusal('unavailable', 'tmux was ended by a signal. The job goes on.');
  if (command && exitCode !== 0)
    throw new Refusal(
      'unavailable',
      'Its window on the host could not be shown. The job goes on. See: muxcrew host ls',
    );
}

/** For ssh or nomad, which then reach the job's host with the person's own settings. Gives the exit code. */
export async function runInTerminal(
  { program, args, env }: TerminalCommand,
  output: 'inherit' | Writable | number,
): Promise<number | null> {
  const child = spawn(program, args, { stdio: ['inherit', output, 'inherit'], env: { ...process.env, ...env } });
  const [exitCode] = await once(child, 'exit').catch(() => {
    throw new Refusal(
      'missing',
      `${program} could not be started, and the job's host is reached by it. Put it on your PATH.`,
    );
  });
  return exitCode;
}

function willGetWindow({ state, runs, isHeld, decisions, host }: Job): boolean {
  // One that waits with no run goes on only once the person has answered.
  const isIdle = state === 'waiting' && runs.every((run) => run.state === 'ended');
  // A job for another host is also held while its machine is found, which takes seconds.
  const isHeldHere = isHeld && host === THIS_MACHINE;
  return ACTIVE_STATES.includes(state) && !isHeldHere && !isIdle && !decisions.some(({ kind }) => kind === 'trust');
}
