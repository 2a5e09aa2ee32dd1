import { type ChildProcess, fork } from 'node:child_process';
import type { Context } from '../../core/context.ts';
import { installed } from '../../install.ts';
import { knownSecrets, onNewSecrets } from '../../lib/secrets/known.ts';
import { inheritable, OWN_SECRETS } from '../../system/process/environment.ts';
import type { BotOptions, PlatformName, Report } from './platforms.ts';

const FIRST_PAUSE_MS = 500;
/** Discord takes a bot's token away after a thousand logins in a day. */
const LONGEST_PAUSE_MS = 300_000;

/** One platform's bot. Whatever ends it, it is started again, after a longer pause each time. */
export class BotProcess {
  readonly options: BotOptions;
  report: Report = {};
  private readonly context: Context;
  private readonly platform: PlatformName;
  private child: ChildProcess | undefined;
  private timer: NodeJS.Timeout | undefined;
  private pauseMs = FIRST_PAUSE_MS;

  constructor(context: Context, platform: PlatformName, options: BotOptions) {
    this.context = context;
    this.platform = platform;
    this.options = options;
    this.start();
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  stop(): void {
    clearTimeout(this.timer);
    this.child?.removeAllListeners('close').kill('SIGKILL');
  }

  private start(): void {
    const { home, log } = this.context;
    const startedAt = performance.now();
    // What a library prints may hold a token, so none of it is kept.
    const child = fork(installed('dist', 'bot.js'), [this.platform], {
      env: { ...inheritable(process.env, OWN_SECRETS), MUXCREW_HOME: home.root },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.child = child;
    child.on('error', () => {}).send({ ...this.options, secrets: knownSecrets() });
    child.once(
      'exit',
      onNewSecrets((secrets) => child.send({ secrets })),
    );
    child.on('message', (report: Report) => {
      const problem = report.fault ?? report.backlog;
      if (problem && problem !== this.report.fault && problem !== this.report.backlog)
        log.warn({ bot: this.platform }, problem);
      this.report = { ...this.report, ...report };
    });
    child.on('close', (code, signal) => {
      this.child = undefined;
      this.report = {
        isConnected: false,
        fault: this.report.fault ?? `Its process ended (${signal ?? code}). It will be started again.`,
      };
      if (performance.now() - startedAt > LONGEST_PAUSE_MS) this.pauseMs = FIRST_PAUSE_MS;
      this.timer = setTimeout(() => this.start(), this.pauseMs);
      this.pauseMs = Math.min(2 * this.pauseMs, LONGEST_PAUSE_MS);
    });
  }
}
