import { messageOf } from '../../lib/refusal.ts';
import type { StreamedEvent } from './client.ts';

const SHORTEST_REST_MS = 80;

export type Change = (event: StreamedEvent) => boolean;

/** Whether an event can change a job's card, a list or a sum of money. What agents say cannot. */
export const changesOverview: Change = ({ type }) =>
  /^(job|run|decision|queue|config|project|routine|library|device|host)\.|^(usage|session)$/.test(type);

/** A job is shown with its host's fault, and with the moves that the hosts allow. `id` may be the start of one. */
export const changesJob =
  (id: string): Change =>
  (event) =>
    event.type === 'host.changed' || (Boolean(event.jobId?.startsWith(id)) && changesOverview(event));

export const changesHostNames: Change = ({ type }) => type === 'host.changed';

/** Listing the hosts tries each that is away, and many refused logins can get one banned. So jobs do not cause that. */
export const changesHosts =
  (shown: () => { state: string }[] | undefined): Change =>
  ({ type }) =>
    type === 'host.changed' ||
    type === 'job.host' ||
    (/^(job\.state|run\.state|run\.ended)$/.test(type) && !shown()?.some(({ state }) => state === 'away'));

/** What the dashboard or the page supplies to a live answer. */
export interface Viewer {
  redraw(): void;
  /** Whether a call failed only because the daemon is away. */
  isAway(error: unknown): boolean;
}

/** The answer to a call, asked for again whenever an event may have changed it. */
export class LiveAnswer<Value> {
  value: Value | undefined;
  /** Why the last call was refused. The last value stays, and with it any form that is open. */
  fault: string | undefined;
  /** The last call found the daemon away. */
  isUnanswered = false;
  private readonly viewer: Viewer;
  private readonly load: () => Promise<Value>;
  private readonly isChangedBy: Change;
  private asked = 0;
  private answered = 0;
  private isBusy = false;
  private isStale = false;

  constructor(viewer: Viewer, load: () => Promise<Value>, isChangedBy = changesOverview) {
    this.viewer = viewer;
    this.load = load;
    this.isChangedBy = isChangedBy;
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

  /** Calls at once, with no pause, for when the user has changed the input. */
  async reload(): Promise<void> {
    const turn = ++this.asked;
    try {
      const value = await this.load();
      if (turn < this.answered) return;
      Object.assign(this, { value, fault: undefined, isUnanswered: false, answered: turn });
    } catch (error) {
      // The surface says so already, and everything is asked again when the daemon is back.
      this.isUnanswered = this.viewer.isAway(error);
      if (!this.isUnanswered) this.fault = messageOf(error);
    }
    this.viewer.redraw();
  }
}

/** A drop moves the job before it changes the files, and says so in a notice afterwards. */
export const changesDiff =
  (id: string): Change =>
  ({ jobId, type }) =>
    jobId === id && ['job.state', 'tool.finished', 'notice'].includes(type);
