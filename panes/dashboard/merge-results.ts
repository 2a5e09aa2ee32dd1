import type { StreamedEvent } from '../../src/clients/shared/client.ts';
import type { Ui } from './ui.ts';

/** Reports the outcome of each merge, which can still fail after it is approved. */
export function announceMergeResults(ui: Ui, events: StreamedEvent[]): void {
  for (const event of events) {
    if (event.type !== 'decision.settled') continue;
    const text = `Job ${event.jobId}. ${event.outcome}`;
    if (event.outcome.startsWith('Landed')) ui.say(text);
    else ui.fail(text);
  }
}
