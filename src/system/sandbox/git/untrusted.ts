// Keeps the git that muxcrew runs from starting anything that a sandboxed command has left in a worktree.
// The runner shares this with the daemon, so it loads no library.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { orUndefined } from '../../../lib/or-undefined.ts';
import { shellWord } from '../../../lib/text/shell-word.ts';
import type { Environment } from '../../process/environment.ts';
import { withoutWritablePaths } from '../programs.ts';

/** In the git folder of a worktree that has been in a sandbox. */
export const OUTSIDE_CONFIG = 'muxcrew-outside-config';

/** What a repository inside a worktree may have in its config. Other keys can name a program. */
const HARMLESS_KEY =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|worktree|ignorecase|symlinks|precomposeunicode|autocrlf|hookspath)|extensions\.(objectformat|refstorage)|(remote|submodule)\..+\.(url|fetch|active)|(branch|user)\..+|lfs\.(repositoryformatversion|.+\.access))$/;

/** `env` for git in the folder `path`. Outside such a worktree it stays as it is. */
export function withOutsideConfig(env: Environment, path: string): Environment {
  const found = findOutsideConfig(path);
  if (!found) return env;
  const include = `'include.path'=${shellWord(found.file)}`;
  const parameters = [env.GIT_CONFIG_PARAMETERS ?? [], include].flat().join(' ');
  return { ...withoutWritablePaths(env, [found.top]), GIT_CONFIG_PARAMETERS: parameters };
}

/** The outermost counts, since commands can make a `.git` of any content further in. */
function findOutsideConfig(path: string): { top: string; file: string } | undefined {
  const above = dirname(path) === path ? undefined : findOutsideConfig(dirname(path));
  const link = join(path, '.git');
  if (above || !orUndefined(() => statSync(link, { throwIfNoEntry: false }))?.isFile()) return above;
  const file = resolve(path, /^gitdir: (.+)/.exec(readFileSync(link, 'utf8'))?.[1] ?? '', OUTSIDE_CONFIG);
  return existsSync(file) ? { top: path, file } : undefined;
}

/** The first key in a nested repository's config that could make git start a program. `git` runs in that repository. */
export async function findRiskyKey(git: (args: string[]) => Promise<string>): Promise<string | undefined> {
  const keys = await git(['config', '-z', '--local', '--no-includes', '--name-only', '--list']);
  return keys.split('\0').find((key) => key && !HARMLESS_KEY.test(key));
}
