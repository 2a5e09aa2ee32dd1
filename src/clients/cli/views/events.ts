import { renderEvent } from '../../../../panes/transcript.ts';
import type { StreamedEvent } from '../../../core/api/client.ts';
import type { JournalEvent } from '../../../core/runs/protocol.ts';
import { shorten } from '../../../lib/text/clip.ts';
import type { Palette } from '../../../lib/text/palette.ts';
import { printable } from '../../../lib/text/printable.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { statePainter } from './job.ts';

/** The transcript as the pane shows it, with the job's own moves in between. */
export function renderStreamed(event: StreamedEvent, paint: Palette, isWhole = false): string | undefined {
  if (event.type === 'job.state') {
    // A request and its answer say as much already.
    if ((event.state === 'waiting' && event.status?.kind !== 'held') || event.state === 'running') return undefined;
    // So does the check's own heading.
    if (event.state === 'checking' && event.status?.kind === 'running-check') return undefined;
    const time = new Date(event.at).toTimeString().slice(0, 8);
    return `\n${paint.dim(`── ${time}`)} ${statePainter(event.state, paint)(event.state)}${event.reason ? `: ${printable(event.reason)}` : ''}`;
  }
  if (event.type === 'decision.answered' && event.runId === null)
    return paint.green(`  → ${oneLine(`${shorten(event.summary, 200)} (${event.by}, ${event.via})`)}`);
  if (event.type === 'job.commented') return paint.magenta(printable(`\n# ${event.author} comments: ${event.text}`));
  if (event.type === 'cap.warning') return paint.yellow(`· ${event.text}`);
  if (event.type === 'job.cleaned' && event.obstacle)
    return paint.yellow(`· Its worktree was kept: ${printable(event.obstacle)}`);
  return renderEvent(event as JournalEvent, paint, isWhole);
}
