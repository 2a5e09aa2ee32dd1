import { tmux as openSessions } from 'node-tmux';
import { installed } from '../../install.ts';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { Refusal } from '../../lib/refusal.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import { only } from '../process/environment.ts';
import { installCommand } from '../process/install-command.ts';
import { runInTime } from '../process/time-limit.ts';
import { SESSION } from './view-window.ts';

// A frozen server hangs its clients.
const TIMEOUT_MS = 10_000;
// Every pane inherits the server's environment, so it holds nothing of value.
const SERVER_VARIABLES = ['PATH', 'HOME', 'USER', 'LANG', 'LC_ALL', 'LC_CTYPE', 'TZ', 'TMUX_TMPDIR'];
const NO_SERVER =
  /no server running|error connecting to|server exited|can't find (session|window)|no current target|no sessions|duplicate session/;

export interface Pane {
  id: string;
  windowId: string;
  session: string;
  /** Whether its window is the one that `session` shows. */
  isShown: boolean;
  isDead: boolean;
  startCommand: string;
}

/** A home's own tmux server. Names passed to it must be generated ones: tmux expands and executes `#(…)` in them. */
export class TmuxServer {
  private readonly label: string;
  private readonly env = only(process.env, SERVER_VARIABLES);
  private hasSession = false;
  private readonly inTurn = createKeyedLock();

  constructor(label: string) {
    this.label = label;
  }

  /** Runs a program in a new window, starting the server if there is none. Two or more words keep a shell out of it. */
  openWindow(name: string, argv: [string, string, ...string[]]): Promise<void> {
    return this.inTurn('open', async () => {
      const window = ['-d', '-n', name, '--', ...argv];
      const ways = [
        ['new-window', '-t', `=${SESSION}:`],
        ['new-session', '-s', SESSION, '-x', '120', '-y', '40'],
      ];
      // The session goes with its last window. The likelier way comes first, and each is tried twice in case it just did.
      for (const way of this.hasSession ? [...ways, ...ways] : [...ways, ...ways].reverse()) {
        this.hasSession = (await this.run([...way, ...window])) !== undefined;
        if (this.hasSession) return;
      }
      throw new Refusal('unavailable', 'tmux could not start its server. Run: muxcrew doctor');
    });
  }

  /** The same in a new pane of a window. False if that is gone, or has no room. */
  async split(windowId: string, argv: [string, string, ...string[]]): Promise<boolean> {
    const args = ['split-window', '-d', '-t', windowId, '--', ...argv, ';', 'select-layout', '-t', windowId, 'tiled'];
    return (await this.run(args).catch(() => undefined)) !== undefined;
  }

  /** Every pane, once for each session that holds it. */
  async panes(): Promise<Pane[]> {
    const format = '#{pane_id} #{window_id} #{window_active} #{pane_dead} #{session_name} #{pane_start_command}';
    const listing = (await this.run(['list-panes', '-a', '-F', format])) ?? '';
    return listing.split('\n').flatMap((line) => {
      const [id, windowId, shown, dead, session, ...command] = line.split(' ');
      if (!id || !windowId || !session) return [];
      return { id, windowId, session, isShown: shown === '1', isDead: dead === '1', startCommand: command.join(' ') };
    });
  }

  /** Runs a program as the server's child, with no window. False if there is no server. */
  async runInBackground(argv: string[]): Promise<boolean> {
    const line = `${argv.map(shellWord).join(' ').replaceAll('#', '##')} > /dev/null 2>&1 || :`;
    return (await this.run(['run-shell', '-b', line])) !== undefined;
  }

  async socketPath(): Promise<string | undefined> {
    return this.run(['display-message', '-p', '#{socket_path}']);
  }

  async show(session: string, windowId: string): Promise<void> {
    await this.run(['select-window', '-t', `=${session}:${windowId}`]);
  }

  async closePane(id: string): Promise<void> {
    this.hasSession = Boolean(await this.run(['kill-pane', '-t', id, ';', 'list-sessions']));
  }

  async setStatus(name: `@${string}`, value: number): Promise<void> {
    await this.run(['set-option', '-g', name, String(value)]);
  }

  /** Ends a viewer's session, which returns them to their own terminal. */
  async closeSession(name: string): Promise<void> {
    // node-tmux builds shell lines, and a person can rename a session to anything.
    if (!/^view-\w+$/.test(name)) return;
    const options = { command: `tmux -L ${this.label}`, env: this.env, timeout: TIMEOUT_MS };
    const sessions = await openSessions(options);
    if (await sessions.hasSession(`=${name}`)) await sessions.killSession(`=${name}`);
  }

  async stop(): Promise<void> {
    await this.run(['kill-server']);
  }

  /** The command's output, or undefined if the server or its target is gone. */
  private async run(args: string[]): Promise<string | undefined> {
    const result = await runInTime('tmux', ['-u', '-L', this.label, '-f', installed('config', 'tmux.conf'), ...args], {
      env: this.env,
      extendEnv: false,
      cwd: '/',
      stdin: 'ignore',
      timeout: TIMEOUT_MS,
      killSignal: 'SIGKILL',
      reject: false,
    });
    if (!result.failed) return result.stdout;
    if (result.code === 'ENOENT')
      throw new Refusal('unavailable', `tmux is not installed. Run: ${installCommand('tmux')}`);
    if (result.timedOut) {
      throw new Refusal(
        'unavailable',
        `The tmux server "${this.label}" does not answer; it may be stopped. Continue or end it.`,
      );
    }
    if (NO_SERVER.test(result.stderr)) return undefined;
    throw new Refusal('unavailable', `tmux ${args[0]} failed: ${result.stderr}`);
  }
}
