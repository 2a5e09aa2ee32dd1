import type { StreamedEvent } from '../../src/clients/shared/client.ts';
import { gistOf } from '../../src/core/decisions/card.ts';
import { showDesktopNotice } from './terminal/alert.ts';
import type { Screen } from './terminal/screen.ts';
import type { Ui } from './ui.ts';

/** Alerts the user, once, if any of these events needs them. `how` is the setting `alert`. */
export async function alertOn(events: StreamedEvent[], how: unknown, ui: Ui, screen: Screen): Promise<void> {
  const event = events.findLast(needsPerson);
  if (!event) return;
  if (how === 'bell' || how === 'both') screen.send('\x07');
  if (how === 'desktop' || how === 'both') await showDesktopNotice(await describe(event, ui), ui.host.env);
}

function needsPerson(event: StreamedEvent): boolean {
  return (
    event.type === 'decision.opened' ||
    event.type === 'cap.warning' ||
    event.type === 'plugin.notice' ||
    (event.type === 'job.state' && event.state === 'failed')
  );
}

async function describe(event: StreamedEvent, { call }: Ui): Promise<string> {
  if (event.type === 'cap.warning') return event.text;
  if (event.type === 'plugin.notice') return `${event.name}: ${event.text}`;
  const title = event.jobId ? (await call('jobs.get', { id: event.jobId })).title : 'muxcrew';
  if (event.type !== 'decision.opened') return `${title}: failed`;
  return `${title}: ${gistOf(await call('decisions.get', { id: event.decisionId }))}`;
}
