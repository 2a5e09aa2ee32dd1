import type { Command } from 'commander';
import { Refusal } from '../../../lib/refusal.ts';
import { describeState } from '../../../work/jobs/states.ts';
import { addCommand, type Session } from '../session.ts';
import { attachToWindow, awaitWindow } from '../tmux-window.ts';
import { renderJob } from '../views/job.ts';

export function define(program: Command): void {
  addCommand(program, 'attach <job>', 'watch and steer a job in its tmux window; Ctrl-Q leaves', 'attach k3fa').handle(
    attach,
  );
}

async function attach(session: Session, prefix: string): Promise<void> {
  const { id } = await session.call('jobs.get', { id: prefix });
  if (!session.isJson && !session.isInteractive) {
    throw new Refusal('conflict', `attach needs a terminal. To follow the job without one: muxcrew log ${id} -f`);
  }
  const window = await awaitWindow(session, id);
  if (!window) {
    const { state } = await session.call('jobs.get', { id });
    throw new Refusal(
      'conflict',
      `Job ${id} ${describeState(state)} and has no window. See: muxcrew show ${id} · muxcrew log ${id}`,
    );
  }
  if (!session.isJson) await attachToWindow(window);
  await session.print(window, async () => renderJob(await session.call('jobs.get', { id }), session.paint));
}
