import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { protectedBy } from '../../engines/policy/paths.ts';
import type { PrivatePath } from '../../engines/policy/types.ts';
import { type Checkout, git, splitNul, tryGit } from '../../system/git/run.ts';
import { isToolFolder } from '../../system/git/unsaved-files.ts';
import type { Site } from '../jobs/site.ts';

/** What anybody can install, or make from the code. */
const PUBLIC = /(^|\/)(node_modules|__pycache__)\/|(^|\/)\.DS_Store$/;

/** Those of all a job's worktrees, by their paths from its own. */
export async function privatePathsOf({ workplace, others }: Site): Promise<PrivatePath[]> {
  const beside = others.map(async ({ workplace: other }) =>
    (await privatePathsIn(other)).map((one) => ({ ...one, path: `../${basename(other.path)}/${one.path}` })),
  );
  return (await Promise.all([privatePathsIn(workplace), ...beside])).flat();
}

/** What a folder has that no repository in it shares: ignored files, and new ones that are named like keys. */
async function privatePathsIn(folder: Checkout, isSecret = protectedBy()): Promise<PrivatePath[]> {
  const others = ['ls-files', '-z', '--others', '--exclude-standard'];
  const ignored = await tryGit(folder, [...others, '--ignored', '--directory']);
  const [untracked, staged] =
    ignored.exitCode === 0
      ? await Promise.all([
          git(folder, others).then(splitNul),
          git(folder, ['ls-files', '-z', '--stage']).then(splitNul),
        ])
      : [filesOutsideGit(folder.path), []];
  const submodules = staged.flatMap((entry) =>
    entry.startsWith('160000') ? `${entry.slice(entry.indexOf('\t') + 1)}/` : [],
  );
  const found: PrivatePath[] = [
    ...splitNul(ignored.stdout).flatMap((path) => (PUBLIC.test(path) ? [] : { path, isIgnored: true })),
    ...untracked.flatMap((path) => (isSecret(path) ? { path, isIgnored: false } : [])),
    // A remote's address there may hold a token.
    ...(existsSync(join(folder.path, '.git', 'config')) ? [{ path: '.git/config', isIgnored: true }] : []),
  ];
  // A submodule that is not filled would list itself.
  for (const inner of [...untracked, ...submodules].filter(
    (path) => path.endsWith('/') && existsSync(join(folder.path, path, '.git')),
  )) {
    const own = await privatePathsIn({ ...folder, path: join(folder.path, inner) }, isSecret);
    found.push(...own.map((one) => ({ ...one, path: inner + one.path })));
  }
  return found;
}

/** As git lists new files: a repository among them is one entry. */
function filesOutsideGit(top: string, folder = ''): string[] {
  try {
    return readdirSync(join(top, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (!entry.isDirectory()) return path;
      if (existsSync(join(top, path, '.git', 'HEAD'))) return `${path}/`;
      return entry.name === '.git' || isToolFolder(top, path) ? [] : filesOutsideGit(top, path);
    });
  } catch {
    // What cannot be listed cannot be searched either.
    return [];
  }
}
