import type { AgentTask } from '../../src/core/runs/protocol.ts';
import type { AgentEvent } from '../../src/engines/contract.ts';

const MOST_REPEATS = 5;
const MOST_EXTENSIONS = 3;

export interface Alarms {
  stop(reason: string): void;
  tell(message: string): void;
  stalled(silentMs: number | null): void;
  isWaitingForPerson(): boolean;
}

/** Notices an agent that goes on without end, goes round in circles, or has gone silent. */
export class Watchdog {
  private readonly task: AgentTask;
  private readonly alarms: Alarms;
  private readonly started = new Map<string, string>();
  private readonly silence: NodeJS.Timeout;
  private calls = 0;
  private extensions = 0;
  private last = { outcome: '', count: 0 };
  private isStalled = false;

  constructor(task: AgentTask, alarms: Alarms) {
    this.task = task;
    this.alarms = alarms;
    this.silence = setTimeout(() => this.onSilence(), task.limits.stallMs);
  }

  /** Anything from the CLI, and any answer from a person, starts the wait for a stall anew. */
  noteActivity(): void {
    this.silence.refresh();
    if (this.isStalled) this.alarms.stalled(null);
    this.isStalled = false;
  }

  observe(event: AgentEvent): void {
    if (event.type === 'turn.ended') this.calls = 0;
    if (event.type === 'tool.called') {
      this.started.set(event.id, JSON.stringify([event.name, event.summary, event.input]));
      if (++this.calls > this.task.limits.toolCallsPerTurn) this.onTooMany();
    }
    if (event.type !== 'tool.finished') return;
    const outcome = JSON.stringify([this.started.get(event.id) ?? event.id, event.status, event.output]);
    this.started.delete(event.id);
    this.last = { outcome, count: outcome === this.last.outcome ? this.last.count + 1 : 1 };
    if (this.last.count === MOST_REPEATS)
      this.alarms.stop(`it made the same tool call ${MOST_REPEATS} times in a row, with the same result`);
  }

  private onTooMany(): void {
    const most = this.task.limits.toolCallsPerTurn;
    if (this.task.policy.mode !== 'full-auto' || this.extensions === MOST_EXTENSIONS) {
      const times = this.extensions > 0 ? `, ${this.extensions + 1} times over` : '';
      this.alarms.stop(`it reached the limit of ${most} tool calls in one turn${times} (max_tool_calls)`);
      return;
    }
    this.calls = 1;
    this.extensions += 1;
    this.alarms.tell(
      `You have made ${most} more tool calls. If you are getting closer, carry on; if not, stop and say what is in the way.`,
    );
  }

  private onSilence(): void {
    if (this.alarms.isWaitingForPerson()) return;
    this.isStalled = true;
    this.alarms.stalled(this.task.limits.stallMs);
  }
}
