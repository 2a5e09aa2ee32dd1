import type { Command } from 'commander';
import { TOUR } from '../../../../panes/dashboard/tour-pages.ts';
import { wrap } from '../../../lib/text/clip.ts';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  addCommand(program, 'tour', 'a minute on how to use the dashboard', 'tour').handle(tour);
}

async function tour(session: Session): Promise<void> {
  if (session.isInteractive && !session.isJson)
    return (await import('../dashboard.ts')).showDashboard(session, { withTour: true });
  await session.print(TOUR, () => TOUR.map(({ title, text }) => `${title}\n\n${wrap(text, 78)}`).join('\n\n'));
}
