// The worker's process, on another machine. A daemon starts `serve` over ssh or `nomad alloc exec`, and a person's
// terminal starts the other two.
import { messageOf } from '../lib/refusal.ts';
import { locateHome } from '../system/home/paths.ts';
import { viewWindow } from '../system/tmux/view-window.ts';
import { serve } from './serve.ts';
import { openShell } from './shell.ts';

const [command, first = '', second = ''] = process.argv.slice(2);
const COMMANDS: Record<string, () => Promise<number | null>> = {
  serve: () => serve(locateHome()),
  attach() {
    // Nomad passes on no terminal's name, and a host may not know the person's.
    process.env.TERM = 'xterm-256color';
    return viewWindow(first, second);
  },
  shell: () => openShell(locateHome(), JSON.parse(Buffer.from(first, 'base64url').toString())),
};

try {
  const run = COMMANDS[command ?? ''];
  if (!run) throw new Error('This is the worker of muxcrew, which its daemon starts. See: muxcrew host --help');
  process.exit((await run()) ?? 1);
} catch (error) {
  console.error(messageOf(error));
  process.exit(1);
}
