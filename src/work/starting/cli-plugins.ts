import type { Engine, Launch } from '../../engines/contract.ts';
import { changedFiles } from '../../system/git/diff.ts';
import type { Site } from '../jobs/site.ts';
import { findCheckout } from '../jobs/types.ts';

/**
 * The files that a CLI would run from the worktree, and that the job's earlier work has changed. `allow_cli_plugins` is
 * the person's trust in those of the project, and a branch may be anybody's.
 */
export async function foreignPlugins({ job, repo }: Site, engine: Engine, launch: Omit<Launch, 'instructions'>) {
  const beginning = findCheckout(job)?.beginning;
  if (!launch.allowsPlugins || !beginning || beginning.isCopy) return [];
  const run = Object.keys(engine.masks?.({ ...launch, instructions: '', allowsPlugins: false }) ?? {});
  // Some file systems take names in either case for the same.
  const isRun = (path: string) =>
    run.some((one) => `${path}/`.toLowerCase().startsWith(`${one}/`.toLowerCase()) || one.startsWith(`${path}/`));
  return (await changedFiles(repo, beginning.fork, beginning.files)).map(({ path }) => path).filter(isRun);
}
