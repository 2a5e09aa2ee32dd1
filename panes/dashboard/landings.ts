import type { StreamedEvent } from '../../src/api/client.ts';
import type { Ui } from './ui.ts';

/** Says how each merge ends, since its approval is only the start. */
export function announceLandings(ui: Ui): (events: StreamedEvent[]) => void {
  const merging = new Set<string | null>();
  return (events) => {
    for (const event of events) {
      if (event.type !== 'job.state') continue;
      const { jobId, state, reason } = event;
      if (state === 'merging') merging.add(jobId);
      else if (!merging.delete(jobId)) continue;
      else if (state === 'done') ui.say(`Job ${jobId}: ${reason}.`);
      else ui.fail(`Job ${jobId} was not merged: ${reason ?? `it is ${state}`}`);
    }
  };
}
