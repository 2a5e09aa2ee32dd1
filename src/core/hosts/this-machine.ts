import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { installed } from '../../install.ts';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { until } from '../../lib/async/until.ts';
import { Refusal } from '../../lib/refusal.ts';
import { parseObject } from '../../lib/text/lines.ts';
import type { Home } from '../../system/home/paths.ts';
import { platform } from '../../system/platform/platform.ts';
import { claim } from '../../system/process/claim.ts';
import { endFamily } from '../../system/process/family.ts';
import { TmuxServer } from '../../system/tmux/server.ts';
import { createRunFolder, filesOf, runnerOf, signalRunner } from '../runs/folder.ts';
import { listRunPanes, type RunPane } from '../runs/panes.ts';
import { type Command, ownFolderOf, type RunSpec, WAKE_SIGNAL } from '../runs/protocol.ts';
import { LocalClis } from './local-clis.ts';
import type { Machine, RunnerStart } from './machine.ts';

const RUNNER_START_MS = 30_000;

/** The machine that this code runs on: the daemon's, or a worker's. */
export class ThisMachine implements Machine {
  readonly clis: LocalClis;
  readonly tmux: TmuxServer;
  private readonly home: Home;
  private readonly inTurn = createKeyedLock();

  constructor(home: Home) {
    this.home = home;
    this.clis = new LocalClis(home);
    this.tmux = new TmuxServer(home.tmuxLabel);
  }

  async startRunner(start: RunnerStart): Promise<void> {
    const hasRunner = () => runnerOf(this.home, start.runId) !== undefined;
    if (hasRunner()) return;
    await this.inTurn(start.window, () => this.openPane(start));
    // tmux reports success even if the program never starts.
    if (!(await until(hasRunner, RUNNER_START_MS)))
      throw new Refusal('unavailable', 'The runner did not start in its tmux window. Run: muxcrew doctor');
  }

  private async openPane({ runId, window, beside }: RunnerStart): Promise<void> {
    const argv: [string, string, ...string[]] = [
      process.execPath,
      // Each of V8's helper threads keeps memory of its own.
      '--v8-pool-size=1',
      installed('dist', 'runner.cjs'),
      filesOf(this.home, runId).spec,
    ];
    const other = beside.length > 0 && (await this.panes()).findLast((pane) => beside.includes(pane.runId));
    if (!other || !(await this.tmux.split(other.windowId, argv))) await this.tmux.openWindow(window, argv);
  }

  async giveSpec(runId: string): Promise<void> {
    signalRunner(this.home, runId, WAKE_SIGNAL);
  }

  async deliver(runId: string, commands: Command[]): Promise<void> {
    createRunFolder(this.home, runId);
    // The first newline ends any half-written line that a crash left.
    const lines = commands.map((command) => `\n${JSON.stringify(command)}\n`).join('');
    appendFileSync(filesOf(this.home, runId).inbox, lines, { mode: 0o600 });
    signalRunner(this.home, runId, WAKE_SIGNAL);
  }

  async giveUp(runId: string): Promise<void> {
    createRunFolder(this.home, runId);
    if (!claim(filesOf(this.home, runId).claim)) signalRunner(this.home, runId, 'SIGTERM');
  }

  /** Ends what a runner that has died leaves behind. */
  async endLeftovers(runId: string): Promise<void> {
    const file = filesOf(this.home, runId).spec;
    // A power cut can leave it empty.
    const spec = (existsSync(file) ? parseObject(readFileSync(file, 'utf8')) : undefined) as RunSpec | undefined;
    await endFamily({ marker: runId, notOlderThan: runnerOf(this.home, runId), ownFolder: spec && ownFolderOf(spec) });
  }

  panes(): Promise<RunPane[]> {
    return listRunPanes(this.tmux);
  }

  async closePane({ id, viewers }: Pick<RunPane, 'id' | 'viewers'>, next: string | undefined): Promise<void> {
    for (const viewer of viewers) await (next ? this.tmux.show(viewer, next) : this.tmux.closeSession(viewer));
    await this.tmux.closePane(id);
  }

  showInboxCount(count: number): Promise<void> {
    return this.tmux.setStatus('@inbox', count);
  }

  async wayToWindow() {
    const socket = await this.tmux.socketPath();
    return socket ? { socket } : undefined;
  }

  async socketsOn(port: number) {
    return platform.sockets().filter((one) => one.port === port);
  }
}
