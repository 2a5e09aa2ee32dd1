import { onTestFinished } from 'vitest';
import { eventually } from './sandbox.ts';

/** A person's terminal: a shell in a tmux server of their own. */
export async function openTerminal(sandbox, cwd, { columns = 110, rows = 45, config = '/dev/null' } = {}) {
  const socket = sandbox.path('terminal');
  const tmux = async (...args) =>
    (
      await sandbox.exec('tmux', ['-u', '-S', socket, '-f', config, ...args], {
        cwd,
        env: { LANG: 'C.UTF-8', PS1: 'ready> ' },
      })
    ).stdout;
  await tmux('new-session', '-d', '-x', String(columns), '-y', String(rows), '--', 'bash', '--norc');
  onTestFinished(() => tmux('kill-server'));
  const screen = (...flags) => tmux('capture-pane', '-p', '-J', ...flags);

  async function shows(pattern) {
    const matches = (text) => (typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text));
    await eventually(async () => matches(await screen())).catch(async () => {
      throw new Error(`The terminal never showed ${pattern}:\n${await screen()}`);
    });
    return screen();
  }

  await shows('ready>');
  return {
    tmux,
    screen,
    shows,
    press: (...keys) => tmux('send-keys', ...keys),
    async enter(text) {
      await tmux('send-keys', '-l', text);
      await tmux('send-keys', 'Enter');
    },
  };
}
