import type { StreamedEvent } from '../../src/core/api/client.ts';
import { isDisconnected } from '../../src/core/api/transport.ts';
import { messageOf } from '../../src/lib/refusal.ts';
import type { Follower, Ui } from './ui.ts';

const SHORTEST_REST_MS = 80;

/** Whether an event can change a job's card, the queue or a sum of money. What agents say cannot. */
export function changesStanding({ type }: StreamedEvent): boolean {
  return /^(job|run|decision|queue|config|project)\.|^(usage|session)$/.test(type);
}

/** The answer to a call, asked for again whenever an event may have changed it. */
export class Live<Value> implements Follower {
  value: Value | undefined;
  /** Why the last call was refused. */
  fault: string | undefined;
  /** A call has found the daemon away. */
  isUnanswered = false;
  private readonly ui: Ui;
  private readonly load: () => Promise<Value>;
  private readonly isChangedBy: (event: StreamedEvent) => boolean;
  private asked = 0;
  private answered = 0;
  private isBusy = false;
  private isStale = false;

  constructor(ui: Ui, load: () => Promise<Value>, isChangedBy = changesStanding) {
    this.ui = ui;
    this.load = load;
    this.isChangedBy = isChangedBy;
  }

  /** For a frame. Undefined until the first answer. */
  get(): Value | undefined {
    this.ui.follow(this);
    return this.value;
  }

  take(events: StreamedEvent[]): void {
    if (events.some(this.isChangedBy)) this.catchUp();
  }

  /** However fast events come, it rests between calls, and for longer after a slow one. */
  catchUp(): void {
    this.isStale = this.isBusy;
    if (this.isBusy) return;
    this.isBusy = true;
    const start = performance.now();
    void this.reload().then(() => {
      const rest = () => {
        this.isBusy = false;
        if (this.isStale) this.catchUp();
      };
      setTimeout(rest, Math.max(SHORTEST_REST_MS, 2 * (performance.now() - start)));
    });
  }

  /** Asks at once, because the person has changed the question. */
  async reload(): Promise<void> {
    const turn = ++this.asked;
    try {
      const value = await this.load();
      if (turn < this.answered) return;
      Object.assign(this, { value, fault: undefined, answered: turn });
    } catch (error) {
      // The header says so already, and everything is asked again when the daemon is back.
      if (isDisconnected(error)) this.isUnanswered = true;
      else this.fault = messageOf(error);
    }
    this.ui.redraw();
  }
}
