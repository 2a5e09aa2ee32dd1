// Claude Code can end its turn while commands run in the background, and starts another when one of them ends.

import { duration } from '../../lib/text/quantities.ts';
import type { EngineHost, TurnResult } from '../contract.ts';
import { warningEvent } from '../events.ts';
import type { BackgroundTask } from './protocol.ts';

const ASK_AFTER_MS = 20_000;

/** Only the agent knows a slow build from a server that never ends. */
const question = (tasks: BackgroundTask[]) =>
  `These still run in the background, and the job waits for them:
${tasks.map(({ task_id, description }) => `- ${task_id}: ${description}`).join('\n')}
With TaskStop, stop each one that never ends by itself, such as a server, unless another still needs it. Then end your turn. You will be told when the rest end.`;

/** Holds a turn's result back while such commands run. */
export class BackgroundWait {
  tasks: BackgroundTask[] = [];
  /** The result that is held back. */
  private held: TurnResult | undefined;
  private readonly host: EngineHost;
  private readonly longestMs: number;
  private readonly ask: (text: string) => void;
  private readonly askedAbout = new Set<string>();
  /** When each was first waited for. */
  private readonly since = new Map<string, number>();
  private timers: NodeJS.Timeout[] = [];
  /** The result from before the question, since the answer to that is no summary of the work. */
  private summary: TurnResult | undefined;

  constructor(host: EngineHost, longestMs: number, ask: (text: string) => void) {
    this.host = host;
    this.longestMs = longestMs;
    this.ask = ask;
  }

  get isWaiting(): boolean {
    return this.timers.length > 0;
  }

  /** The agent has ended its turn. */
  begin(latest: TurnResult): void {
    const result = (latest.outcome === 'succeeded' && this.summary) || latest;
    this.summary = undefined;
    this.end();
    if (result.outcome !== 'succeeded' || this.tasks.length === 0) {
      this.host.idle(result);
      return;
    }
    for (const { task_id } of this.tasks) if (!this.since.has(task_id)) this.since.set(task_id, Date.now());
    const leftMs =
      Math.max(...this.tasks.map(({ task_id }) => this.since.get(task_id) ?? 0)) + this.longestMs - Date.now();
    this.held = result;
    const names = () => this.tasks.map(({ description }) => description).join(', ');
    this.host.emit({ type: 'notice', level: 'info', text: `It waits for commands in the background: ${names()}` });
    const giveUp = () => {
      this.end();
      const unfinished = `Ended after ${duration(this.longestMs)} in the background (background_seconds): ${names()}`;
      this.host.emit(warningEvent(unfinished));
      this.host.idle({ ...result, unfinished });
    };
    const askOnce = () => {
      if (this.tasks.every(({ task_id }) => this.askedAbout.has(task_id))) return;
      for (const { task_id } of this.tasks) this.askedAbout.add(task_id);
      this.host.emit({ type: 'notice', level: 'info', text: 'The agent is asked to stop any that would never end.' });
      this.ask(question(this.tasks));
      this.summary = result;
    };
    this.timers = [
      setTimeout(askOnce, Math.min(ASK_AFTER_MS, this.longestMs / 2)),
      setTimeout(giveUp, Math.max(0, leftMs)),
    ];
  }

  /** The CLI has become busy by itself. */
  pause(): void {
    for (const timer of this.timers.splice(0)) clearTimeout(timer);
  }

  /** It is idle again, and has had no turn. */
  resume(): void {
    if (this.held && !this.isWaiting) this.begin(this.held);
  }

  end(): void {
    this.pause();
    this.held = undefined;
  }

  /** The agent has more to report on than the question. */
  forgetSummary(): void {
    this.summary = undefined;
  }
}
