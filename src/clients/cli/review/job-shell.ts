import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Refusal } from '../../../lib/refusal.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import type { Session } from '../session.ts';
import { runInTerminal } from '../tmux-window.ts';

/** The job has these from the terminal in which it was made, which may be long gone. */
const OF_THIS_TERMINAL =
  /^(TERM(_\w+|INFO\w*)?|COLORTERM|TMUX(_PANE)?|COLUMNS|LINES|(WAYLAND_)?DISPLAY|SSH_\w+|GPG_TTY|SHELL)$/;
const KEY_SIGNALS = ['SIGINT', 'SIGQUIT'];

/** Runs the person's shell in a job's worktree, and then has their edits join its review. */
export async function openShell(session: Session, prefix: string) {
  const { id, path, env, host, command } = await session.call('jobs.environment', {
    id: prefix,
    isTerminal: process.stdin.isTTY === true,
  });
  const shell = session.env.SHELL || '/bin/sh';
  const variables = [
    ...Object.entries(env).filter(([name]) => !OF_THIS_TERMINAL.test(name)),
    ...Object.entries(session.env).filter(([name]) => OF_THIS_TERMINAL.test(name)),
  ];
  if (process.stdin.isTTY)
    session.tell(
      `You are in ${oneLine(path)}${command ? ` on ${host}` : ''}, with the environment of job ${id} and outside its sandbox. Exit to go back.`,
    );

  // Ctrl-C is meant for what runs in the shell.
  const ignore = () => {};
  for (const signal of KEY_SIGNALS) process.on(signal, ignore);
  async function runHere(): Promise<number | null> {
    const child = spawn(shell, {
      cwd: path,
      env: { ...Object.fromEntries(variables), PWD: path },
      stdio: ['inherit', session.output, 'inherit'],
    });
    const [exitCode] = await once(child, 'exit').catch(() => {
      throw new Refusal('missing', `The shell ${oneLine(shell)} could not be started. Set $SHELL to yours.`);
    });
    return exitCode;
  }
  const exitCode = await (command ? runInTerminal(command, session.output) : runHere()).finally(() => {
    for (const signal of KEY_SIGNALS) process.off(signal, ignore);
  });
  return { ...(await session.call('jobs.takeEdits', { id })), shell: { path, exitCode } };
}
