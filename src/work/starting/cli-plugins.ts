import { basename } from 'node:path';
import type { Engine, Launch } from '../../engines/contract.ts';
import { Refusal } from '../../lib/refusal.ts';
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

/** A CLI's own interface reads the worktree's settings, and runs outside the sandbox. */
export async function requireOwnCliSettings({ job, repo }: Site, engine: Engine): Promise<void> {
  const beginning = findCheckout(job)?.beginning;
  if (!beginning || beginning.isCopy) return;
  const names =
    engine.privateFolders?.flatMap((folder) => (basename(folder).startsWith('.') ? basename(folder) : [])) ?? [];
  const changed = await changedFiles(repo, beginning.fork, beginning.files);
  const found = changed.find(({ path }) =>
    path
      .toLowerCase()
      .split('/')
      .some((part) => names.includes(part)),
  );
  if (found || beginning.pullFrom === 'fork')
    throw new Refusal(
      'conflict',
      `Job ${job.id} began with ${beginning.name}, which ${found ? `changes ${found.path}` : 'is from a fork'}. ${engine.name} could run that outside the sandbox. Write to the job instead: muxcrew say ${job.id} TEXT`,
    );
}
