import { join } from 'node:path';
import { namesIn } from '../../src/system/sandbox/git/state.ts';

/** A line for each thing that the host still has of a job, and for any damage to its repositories. */
export async function findLeftoversOnHost({ machine, home }) {
  const isDue = /^\S*sshd|^tmux|worker\.js serve$/;
  const commands = machine.processes().flatMap(({ command }) => command || []);
  const { stdout, stderr } = await machine.exec(`
    for socket in "$TMUX_TMPDIR"/tmux-*/*; do tmux -S "$socket" list-panes -a 2>/dev/null; done
    for repository in ${home}/repositories/*/.git; do
      git -C "$repository" for-each-ref 'refs/heads/work*' 'refs/heads/work*/**' refs/muxcrew
      git -C "$repository" worktree list | grep /worktrees/ | grep -v /worktrees/check-
      git -C "$repository" fsck --no-dangling 2>&1 | grep -v '^notice: HEAD points to an unborn branch'
    done`);
  return [
    ...commands.filter((line) => !isDue.test(line)),
    ...commands.filter((line) => line.endsWith('worker.js serve')).slice(1),
    ...namesIn(join(home, 'worktrees')).flatMap((name) => (name.startsWith('check-') ? [] : `the worktree ${name}`)),
    ...`${stdout}\n${stderr}`.split('\n').filter(Boolean),
  ].map((what) => `on the host: ${what}`);
}
