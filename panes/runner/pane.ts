import type { Key } from 'node:readline';
import { renderEvent } from '../../src/clients/shared/print.ts';
import type { CommandBody, JournalEvent, RunSpec } from '../../src/core/runs/protocol.ts';
import { windowName } from '../../src/core/runs/window-name.ts';
import type { ModelUsage } from '../../src/engines/contract.ts';
import { until } from '../../src/lib/async/until.ts';
import { createPalette } from '../../src/lib/text/palette.ts';
import { oneLine } from '../../src/lib/text/visible.ts';
import { Composer, type Request } from './composer.ts';
import { describeUsage, renderFooter } from './footer.ts';
import { releaseKeys } from './keyboard.ts';
import { Screen } from './screen.ts';

/** A finished agent waits for a half-typed message for this long after the last key. */
const TYPING_PAUSE_MS = 8000;

/** When a request takes the place of one that was settled elsewhere, a key this soon was meant for the old one. */
const READING_MS = 500;

/** What a person sees in a run's window. It draws from the journal's events alone. */
export class Pane {
  private readonly screen = new Screen();
  private readonly jobId: string;
  private title = '';
  private readonly composer: Composer;
  /** Only the oldest is shown, so a key always answers the request on screen. */
  private requests: (JournalEvent & Request)[] = [];
  private paint = createPalette(true, {});
  private activity = 'getting the worktree ready';
  private isPaused = false;
  private hasAgent = false;
  private isHandedOver = false;
  private contextFill: number | undefined;
  private budgetUsd: number | null = null;
  private tallied: ModelUsage[] = [];
  private running: ModelUsage[] = [];
  private lastKeyAt = 0;
  private ignoreKeysUntil = 0;

  constructor(jobId: string, send: (command: CommandBody) => void) {
    this.jobId = jobId;
    this.composer = new Composer(send);
    this.screen.markPastes();
  }

  introduce({ title, cwd, task }: RunSpec, env: NodeJS.ProcessEnv): void {
    this.title = title;
    this.paint = createPalette(true, { NO_COLOR: env.NO_COLOR });
    const how = describeTask(task);
    this.screen.print(
      `${this.paint.bold(oneLine(title))}\n${this.paint.dim(oneLine(`${this.jobId} · ${how} · ${cwd}`))}`,
    );
  }

  show(event: JournalEvent): void {
    if (this.isHandedOver) return;
    const shown = this.requests[0];
    this.track(event);
    if (event.type !== 'request.opened') this.print(event);
    if (this.requests[0] && this.requests[0] !== shown) {
      this.print(this.requests[0]);
      const wasAnsweredHere = event.type === 'request.answered' && event.commandId === undefined;
      if (shown && !wasAnsweredHere) this.ignoreKeysUntil = Date.now() + READING_MS;
    }
    this.refresh();
  }

  press(key: Key, isText: boolean): void {
    if (!this.takesKeys || (Date.now() < this.ignoreKeysUntil && !this.composer.intent)) return;
    this.lastKeyAt = Date.now();
    if (isText) this.composer.type(key.sequence ?? '');
    else this.composer.press(key, this.requests[0]);
    setImmediate(() => this.refresh());
  }

  private get takesKeys(): boolean {
    return this.hasAgent || this.requests.length > 0;
  }

  async doneTyping(): Promise<void> {
    await until(() => !this.composer.intent || Date.now() - this.lastKeyAt > TYPING_PAUSE_MS, Number.POSITIVE_INFINITY);
  }

  get unsentText(): string {
    return this.composer.draft.text.trim();
  }

  /** Stops drawing and reading keys, so that another program can. */
  async handOver(): Promise<void> {
    this.isHandedOver = true;
    releaseKeys();
    this.screen.nameWindow(`${windowName(this.jobId, this.title)} (unguarded)`);
    await this.screen.clear();
  }

  async close(outcome: string): Promise<void> {
    this.requests = [];
    this.hasAgent = this.isPaused = false;
    this.screen.nameWindow(windowName(this.jobId, this.title));
    this.screen.print(
      this.paint.dim(`\n── ${[outcome, ...describeUsage([...this.tallied, ...this.running])].join(' · ')}`),
    );
    await this.screen.clear();
  }

  private print(event: JournalEvent): void {
    const text = renderEvent(event, this.paint);
    if (text !== undefined) this.screen.print(text);
  }

  private track(event: JournalEvent): void {
    if (event.type === 'shell.started') this.activity = `running the ${event.name}`;
    if (event.type === 'agent.started') [this.activity, this.hasAgent] = ['working', true];
    if (event.type === 'runner.waiting')
      [this.activity, this.isPaused] = [event.reason ?? 'working', event.reason !== null];
    if (event.type === 'runner.stalled') this.activity = event.silentMs === null ? 'working' : 'stalled';
    if (event.type === 'runner.budget') this.budgetUsd = event.usd;
    if (event.type === 'context') this.contextFill = event.used / event.size;
    if (event.type === 'request.opened') this.requests.push(event);
    if (event.type === 'request.answered' || event.type === 'request.withdrawn') {
      this.requests = this.requests.filter(({ requestId }) => requestId !== event.requestId);
      this.composer.forget(event.requestId);
    }
    if (event.type === 'usage' && Array.isArray(event.models)) {
      this.running = event.isFinal ? [] : event.models;
      if (event.isFinal) this.tallied.push(...event.models);
    }
  }

  private refresh(): void {
    const [request] = this.requests;
    const composer = this.takesKeys ? this.composer : undefined;
    const state = {
      activity: this.activity,
      contextFill: this.contextFill,
      budgetUsd: this.budgetUsd,
      usage: [...this.tallied, ...this.running],
      request,
      composer,
    };
    this.screen.setFooter(renderFooter(state, this.screen.columns, this.paint));
    this.screen.nameWindow(`${request || this.isPaused ? '! ' : ''}${windowName(this.jobId, this.title)}`);
  }
}

function describeTask(task: RunSpec['task']): string {
  if (task.kind === 'none') return 'preparing';
  if (task.kind === 'shell') return task.name;
  if (task.kind === 'takeover') return `${task.engine} · taken over`;
  return `${task.engine} · ${task.policy.isReadOnly ? 'planning, read-only' : task.policy.mode}${task.isSandboxed ? '' : ' · no sandbox'}`;
}
