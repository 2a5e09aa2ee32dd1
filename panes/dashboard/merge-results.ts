import type { StreamedEvent } from '../../src/clients/shared/client.ts';
import type { Ui } from './ui.ts';

/** Reports the outcome of each merge, which can still fail after it is approved. */
export async function announceMergeResults(ui: Ui, events: StreamedEvent[]): Promise<void> {
  for (const event of events) {
    if (event.type !== 'decision.settled') continue;
    const { jobTitle } = await ui.call('decisions.get', { id: event.decisionId });
    const text = [jobTitle, event.outcome].filter(Boolean).join(': ');
    if (event.outcome.startsWith('Landed')) ui.say(text);
    else ui.fail(text);
  }
}
