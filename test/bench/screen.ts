import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

/** A 200×50 terminal in tmux's control mode, which reports each piece of output as the pane takes it. */
export async function openScreen(box, cwd) {
  const args = ['-u', '-C', '-S', box.path('screen'), '-f', '/dev/null', 'new-session', '--', 'bash', '--norc'];
  const tmux = spawn('tmux', args, { cwd, env: { ...box.env, LANG: 'C.UTF-8', PS1: 'ready> ' } });
  const lines = createInterface(tmux.stdout);
  const command = (text) => tmux.stdin.write(`${text}\n`);

  /** Milliseconds from these keys until the terminal is sent this text. */
  function press(keys, text) {
    const start = performance.now();
    command(`send-keys ${keys}`);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new Error(`After ${keys}, the terminal was never sent "${text}".`)),
        30_000,
      );
      let sent = '';
      lines.on('line', function look(line) {
        if (!line.startsWith('%output')) return;
        // A large frame comes in pieces, which can part in the middle of a word.
        sent = sent.slice(-100) + line.replace(/^%output \S+ /, '');
        if (!sent.includes(text)) return;
        lines.off('line', look);
        clearTimeout(timer);
        resolve(performance.now() - start);
      });
    });
  }

  command('refresh-client -C 200x50');
  await press('Enter', 'ready>');
  // The server must not outlive this client, even if a measurement throws.
  command('set-option -g exit-unattached on');
  return { press, send: (keys) => command(`send-keys ${keys}`), close: () => command('kill-server') };
}
