// Has the agent's own git ignore the files that were copied from the checkout, even if `.gitignore` no longer does.
// The runner shares this with the daemon, so it loads no library.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../process/environment.ts';
import { shellWord } from '../text/shell-word.ts';
import { copiesIn, type Worktree } from './own-changes.ts';

const literally = (path: string) => path.replace(/[*?[\\ ]/g, '\\$&');

export async function withCopiesHidden(env: Environment, worktree: Worktree): Promise<Environment> {
  const copies = copiesIn(worktree);
  if (copies.length === 0) return env;
  // git reads one such list, so ours holds the person's too.
  const usual = join(env.XDG_CONFIG_HOME || join(env.HOME ?? '', '.config'), 'git', 'ignore');
  const persons = await worktree.git(['config', '--type=path', '--default', usual, 'core.excludesFile']);
  const [list, config] = [join(worktree.gitFolder, 'muxcrew-ignore'), join(worktree.gitFolder, 'muxcrew-config')];
  const lines = [
    existsSync(persons) ? readFileSync(persons, 'utf8') : '',
    ...copies.map((path) => `/${literally(path)}`),
  ];
  writeFileSync(list, `${lines.join('\n')}\n`);
  writeFileSync(config, `[core]\nexcludesFile = ${JSON.stringify(list)}\n`);
  // For this worktree alone, and not for the repositories that the project's tests make.
  const include = `${shellWord(`includeIf.gitdir:${literally(worktree.gitFolder)}.path`)}=${shellWord(config)}`;
  return { ...env, GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS ?? [], include].flat().join(' ') };
}
