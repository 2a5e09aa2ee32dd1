import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../context.ts';
import { digestOf } from '../digest.ts';
import type { Checkout } from '../git/run.ts';
import { populateSubmodules } from '../git/submodules.ts';
import { copyIncluded, privateFolder } from '../git/worktree.ts';
import { DEPENDENCY_FILES } from '../projects/detect.ts';
import type { Assignment, ShellTask } from '../runs/protocol.ts';
import { warnOnJob } from './rows.ts';
import type { Site } from './site.ts';

/** Gives a worktree what a checkout has beyond its commit. */
export async function furnish(context: Context, { job, repo }: Site, worktree: Checkout): Promise<void> {
  await populateSubmodules(repo, worktree);
  const left = await copyIncluded(repo, worktree);
  if (left.length === 0) return;
  const names = left.slice(0, 10).join(', ');
  await warnOnJob(
    context,
    job.id,
    `.worktreeinclude lists files that no committed .gitignore ignores, so they were not copied: ${names}`,
  );
}

/** The set-up that a worktree still needs: none if the same command has succeeded there on the same lockfiles. */
export function setupDue({ settings }: Site, path: string): ShellTask | undefined {
  if (!settings.setup) return undefined;
  const read = (file: string) => (existsSync(file) ? readFileSync(file, 'latin1') : null);
  const content = digestOf([settings.setup, DEPENDENCY_FILES.map((name) => read(join(path, name)))]);
  const file = join(privateFolder(path), 'muxcrew-setup');
  if (read(file) === content) return undefined;
  return {
    kind: 'shell',
    name: 'set-up',
    command: settings.setup,
    timeoutMs: settings.setup_timeout_seconds * 1000,
    stamp: { file, content },
  };
}

/** A run for this job in the folder `cwd`, after the set-up if one is due. */
export function assign(site: Site, cwd: string, task: Assignment['task']): Assignment {
  const { job, project } = site;
  return {
    title: project.inPlace ? `${job.title} (edits in place)` : job.title,
    cwd,
    ownsCwd: !project.inPlace,
    variables: { MUXCREW_JOB: job.id, MUXCREW_PORT: String(job.port) },
    setup: task.kind === 'shell' && task.stamp ? undefined : setupDue(site, cwd),
    task,
  };
}
