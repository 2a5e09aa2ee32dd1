// The first worker after a boot mends what a power cut may have left, before the daemon can take that for the agent's work.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { listCheckpoints } from '../system/git/checkpoints/checkpoints.ts';
import { gitIn } from '../system/git/checkpoints/snapshot.ts';
import { clearGitFolder, clearWorktreeRecords, findDamaged, fromBeforeBoot, writeFrom } from '../system/git/damage.ts';
import { git } from '../system/git/run.ts';
import { isReady } from '../system/git/worktree.ts';
import { replaceFile } from '../system/home/durable.ts';
import { isInside } from '../system/home/inside.ts';
import type { Home } from '../system/home/paths.ts';
import type { Environment } from '../system/process/environment.ts';
import { namesIn } from '../system/sandbox/git/state.ts';
import { forgetView } from '../system/sandbox/git/view.ts';
import { repositoriesIn } from './repositories.ts';

export async function mendAfterBoot(home: Home, env: Environment): Promise<void> {
  if (existsSync(home.booted) && !fromBeforeBoot(home.booted)) return;
  for (const name of namesIn(repositoriesIn(home))) {
    const common = join(repositoriesIn(home), name, '.git');
    clearGitFolder(common);
    clearWorktreeRecords(common, () => true);
    // One that cannot be mended fails its own job's next run, and holds up no other.
    for (const record of namesIn(join(common, 'worktrees')))
      await mend(home, env, join(common, 'worktrees', record)).catch(() => {});
  }
  replaceFile(home.booted, '');
}

async function mend(home: Home, env: Environment, gitFolder: string): Promise<void> {
  const worktree = { path: dirname(readFileSync(join(gitFolder, 'gitdir'), 'utf8').trim()), env };
  if (!isInside(worktree.path, home.worktrees) || !isReady(worktree.path)) return;
  forgetView(gitFolder);
  const [jobId = ''] = relative(home.worktrees, worktree.path).split('/');
  const [head, last] = [
    await git(worktree, ['rev-parse', 'HEAD']),
    (await listCheckpoints(gitIn(worktree), jobId)).at(-1),
  ];
  const tree = last?.parents[0] === head ? last.tree : head;
  const damaged = await findDamaged(worktree, tree);
  await writeFrom(worktree, gitFolder, tree, damaged);
  // The set-up's files are likely to have gone the same way.
  if (damaged.length > 0) rmSync(join(gitFolder, 'muxcrew-setup'), { force: true });
}
