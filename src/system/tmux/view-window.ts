import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { newId } from '../../lib/ids.ts';
import { inheritable } from '../process/environment.ts';

/** The session that holds every run's window. Viewers get sessions of their own, grouped with it. */
export const SESSION = 'crew';

/** Shows a window in this terminal until the person leaves, or its job has no more runs. Gives tmux's exit code. */
export async function viewWindow(socket: string, windowId: string): Promise<number | null> {
  // Clients of one session all show the same window, so each viewer gets a session of their own.
  const own = `view-${newId()}`;
  const isInside = process.env.TMUX?.startsWith(`${socket},`);
  const commands = isInside
    ? ['select-window', '-t', `:${windowId}`]
    : [
        ...['new-session', '-t', `=${SESSION}`, '-s', own, ';'],
        ...['set-option', 'destroy-unattached', 'on', ';'],
        ...['select-window', '-t', `=${own}:${windowId}`],
      ];
  // Without TMUX in its environment, tmux agrees to run inside the person's own.
  const tmux = spawn('tmux', ['-u', '-S', socket, ...commands], {
    // tmux draws on the terminal of its input, and prints only "[detached]".
    stdio: ['inherit', 'ignore', 'inherit'],
    env: isInside ? process.env : inheritable(process.env),
  });
  return (await once(tmux, 'exit'))[0];
}
