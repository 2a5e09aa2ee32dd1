import { shorten } from '../../lib/text/clip.ts';
import { oneLine } from '../../lib/text/visible.ts';
import type { Session } from './session.ts';
import { renderOutcome } from './views/job.ts';

export async function rewind(session: Session, id: string, to?: number): Promise<void> {
  const job = await session.call('jobs.rewind', { id, to, env: session.env });
  const { from, paths, warning } = job.rewound;
  if (warning) session.warn(oneLine(warning));
  await session.print(job, () =>
    [
      renderOutcome(job, session.paint),
      `  Changed: ${shorten(paths.map(oneLine).join(', '), 500) || 'nothing'}`,
      `  To take that back: muxcrew rewind ${job.id} ${from}`,
    ].join('\n'),
  );
}
