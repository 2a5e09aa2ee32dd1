import { socketClient } from '../shared/socket-client.ts';
import { editFile, editText } from './editor.ts';
import { openShell } from './review/job-shell.ts';
import type { Session } from './session.ts';
import { attachToWindow } from './tmux-window.ts';

/** Hands the terminal to the dashboard, with what it needs of the command line. */
export async function showDashboard(session: Session, options: { all?: boolean; withTour?: boolean }): Promise<void> {
  const { home, env } = session;
  const [{ openDashboard }, project] = await Promise.all([
    import('../../../panes/dashboard/main.ts'),
    session.call('projects.locate', { folder: process.cwd() }),
  ]);
  const host = {
    home,
    env,
    client: socketClient(home, 'dashboard'),
    project,
    cwd: process.cwd(),
    startDaemon: async () => (await import('./start-daemon.ts')).startDaemon(session),
    editText: (text: string, name: string) => editText(session, text, name),
    editFile: (path: string, line?: number) => editFile(session, path, line),
    openShell: (jobId: string) => openShell(session, jobId),
    view: attachToWindow,
  };
  await openDashboard(host, options);
}
