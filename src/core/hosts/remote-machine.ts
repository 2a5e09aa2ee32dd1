import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { archiveOf } from '../../system/git/transfer/archives.ts';
import type { Home } from '../../system/home/paths.ts';
import { namesIn } from '../../system/sandbox/git/state.ts';
import { filesOf } from '../runs/folder.ts';
import type { RunPane } from '../runs/panes.ts';
import type { Command, Ticket } from '../runs/protocol.ts';
import type { Connection } from './connection.ts';
import type { Clis, Machine, RunnerStart, TerminalCommand } from './machine.ts';
import { type Places, withPlaces } from './places.ts';
import type { WorktreePlace } from './protocol.ts';

/** Where a worker has its things, and how a terminal reaches it. */
export interface WorkerPlace {
  node: string;
  install: string;
  home: string;
  sockets: string;
  userHome: string;
  command(args: string[], isTerminal: boolean): TerminalCommand;
}

/** Another machine, for as long as one connection to its worker lasts. */
export class RemoteMachine implements Machine {
  readonly name: string;
  readonly worker: Connection;
  readonly clis: Clis;
  readonly place: WorkerPlace;
  /** Keyed by project: the first of several jobs sends the history, and the others find it there. */
  readonly inTurn = createKeyedLock();
  /** By project and base: what was last sent, and where that repository lies. */
  readonly repositories = new Map<string, { tip: string; path: string }>();
  private readonly home: Home;
  private readonly sentFiles = new Set<string>();

  constructor(name: string, home: Home, worker: Connection, clis: Clis, place: WorkerPlace) {
    this.name = name;
    this.home = home;
    this.worker = worker;
    this.clis = clis;
    this.place = place;
  }

  /** The folders of the home that the worker has too, under the same names. */
  get ownPlaces(): Places {
    const { root, worktrees, checks, runs, attachments } = this.home;
    return [worktrees, checks, runs, attachments].map((here) => [here, join(this.place.home, relative(root, here))]);
  }

  async startRunner(start: RunnerStart): Promise<void> {
    const { jobId, api }: Ticket = JSON.parse(readFileSync(filesOf(this.home, start.runId).ticket, 'utf8'));
    await this.worker.call('startRunner', { ...start, jobId, token: api.token });
  }

  async giveSpec(runId: string): Promise<void> {
    await this.worker.call('giveSpec', {
      runId,
      spec: JSON.parse(readFileSync(filesOf(this.home, runId).spec, 'utf8')),
    });
  }

  async deliver(runId: string, commands: Command[], jobId: string): Promise<void> {
    if (commands.some(({ type }) => type === 'say')) await this.sendAttachments(jobId);
    const forThere = commands.map((one) => (one.type === 'say' ? withPlaces(one, this.ownPlaces) : one));
    await this.worker.call('deliver', { runId, commands: forThere });
  }

  async sendAttachments(jobId: string): Promise<void> {
    const folder = join(this.home.attachments, jobId);
    const files = namesIn(folder).flatMap((own) => namesIn(join(folder, own)).map((name) => join(folder, own, name)));
    const unsent = files.filter((file) => !this.sentFiles.has(file));
    await this.sendFiles(unsent);
    for (const file of unsent) this.sentFiles.add(file);
  }

  /** Its job's attachments go with it. */
  async removeWorktree(place: WorktreePlace): Promise<void> {
    const folder = join(this.home.attachments, place.jobId, '/');
    for (const file of this.sentFiles) if (file.startsWith(folder)) this.sentFiles.delete(file);
    await this.worker.call('removeWorktree', place);
  }

  /** Copies files of the home to the same place in the worker's. A link is followed. */
  async sendFiles(files: string[]): Promise<void> {
    const paths = files.map((file) => relative(this.home.root, file));
    const archive = await archiveOf(this.home.root, paths, { followsLinks: true });
    if (archive) await this.worker.call('putFiles', { top: '.', paths }, archive);
  }

  async giveUp(runId: string): Promise<void> {
    await this.worker.call('giveUp', { runId });
  }

  panes(): Promise<RunPane[]> {
    return this.worker.call('panes', null);
  }

  async closePane({ id, viewers }: Pick<RunPane, 'id' | 'viewers'>, next: string | undefined): Promise<void> {
    await this.worker.call('closePane', { pane: { id, viewers }, next });
  }

  async showInboxCount(count: number): Promise<void> {
    await this.worker.call('showInboxCount', { count });
  }

  async wayToWindow(windowId: string) {
    const socket = await this.worker.call('tmuxSocket', null);
    return socket ? { socket, command: this.place.command(['attach', socket, windowId], true) } : undefined;
  }

  socketsOn(port: number) {
    return this.worker.call('socketsOn', { port });
  }
}
