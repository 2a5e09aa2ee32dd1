import type { Pane, TmuxServer } from '../../system/tmux/server.ts';
import { SESSION } from '../../system/tmux/view-window.ts';

export interface RunPane extends Pick<Pane, 'id' | 'windowId' | 'isDead'> {
  runId: string;
  /** The viewers' sessions that show its window. */
  viewers: string[];
}

/** The runners' panes. They are told apart by the spec file they were started with, since tmux reuses its ids. */
export async function listRunPanes(tmux: TmuxServer): Promise<RunPane[]> {
  const panes = await tmux.panes();
  return panes.flatMap((pane) => {
    const runId = /\/runs\/(\w+)\/spec\.json\W*$/.exec(pane.startCommand)?.[1];
    if (!runId || pane.session !== SESSION) return [];
    const viewers = panes
      .filter((one) => one.id === pane.id && one.isShown && one.session !== SESSION)
      .map((one) => one.session);
    return { ...pane, runId, viewers };
  });
}
