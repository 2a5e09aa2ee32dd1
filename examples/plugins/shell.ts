// An engine whose "agent" is a shell: a job's brief is the command, and it is asked about like any other.
import { definePlugin } from 'muxcrew/plugin';

// A real engine starts a real CLI. This one runs each command that it is sent, and answers in a JSON line.
const CLI = `readline.createInterface({ input: process.stdin }).on('line', (line) =>
  child_process.exec(JSON.parse(line).command, (error, out, err) => console.log(JSON.stringify({ ok: !error, text: out + err }))))`;

export default definePlugin({
  engines: [
    {
      id: 'shell',
      program: process.execPath,
      can: { ask: true },
      command: () => ({ args: ['-e', CLI], env: {} }),
      connect: (host) => ({
        async say(text) {
          const [command = ''] = text.split('\n');
          const verdict = await host.askPermission(crypto.randomUUID(), {
            name: 'sh',
            summary: command,
            action: { kind: 'command', command },
          });
          if (verdict.allowed) host.send({ command });
          else host.idle({ outcome: 'failed', cause: 'error', message: verdict.message });
        },
        receive: ({ ok, text }) =>
          host.idle(
            ok ? { outcome: 'succeeded', text: `${text}` } : { outcome: 'failed', cause: 'error', message: `${text}` },
          ),
        interrupt: () => host.idle({ outcome: 'interrupted' }),
      }),
    },
  ],
});
