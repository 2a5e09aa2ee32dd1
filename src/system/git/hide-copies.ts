// Has the agent's own git ignore the files that were copied from the checkout, even if `.gitignore` no longer does.
// The runner shares this with the daemon, so it loads no library.

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../../lib/text/shell-word.ts';
import type { Environment } from '../process/environment.ts';
import { viewIn } from '../sandbox/git/view.ts';
import { copiesIn, type Worktree } from './own-changes.ts';

const literally = (path: string) => path.replace(/[*?[\\ ]/g, '\\$&');

export async function withCopiesHidden(env: Environment, worktree: Worktree): Promise<Environment> {
  const copies = copiesIn(worktree);
  if (copies.length === 0) return env;
  /** git reads one such list, so ours holds the person's too. */
  async function writeList(key: string, name: string, lines: string[]): Promise<string> {
    const usual = join(env.XDG_CONFIG_HOME || join(env.HOME ?? '', '.config'), 'git', name);
    const persons = await worktree.git(['config', '--type=path', '--default', usual, `core.${key}`]);
    const file = join(worktree.gitFolder, `muxcrew-${name}`);
    writeFileSync(file, [existsSync(persons) ? readFileSync(persons, 'utf8') : '', ...lines, ''].join('\n'));
    return `${key} = ${JSON.stringify(file)}`;
  }
  const patterns = copies.map((path) => `/${literally(path)}`);
  // If one is staged all the same, by `add --force` or a rule with a `!`, git stores an empty file.
  const filters = patterns.map((one) => `${JSON.stringify(one)} filter=muxcrew-copy`);
  const lists = await Promise.all([
    writeList('excludesFile', 'ignore', patterns),
    writeList('attributesFile', 'attributes', filters),
  ]);
  const config = join(worktree.gitFolder, 'muxcrew-config');
  writeFileSync(config, ['[core]', ...lists, '[filter "muxcrew-copy"]', 'clean = true', ''].join('\n'));
  // For this worktree alone, and not for the repositories that the project's tests make.
  const include = [worktree.gitFolder, viewIn(worktree.gitFolder)].map(
    (folder) => `${shellWord(`includeIf.gitdir:${literally(folder)}.path`)}=${shellWord(config)}`,
  );
  return { ...env, GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS ?? [], include].flat().join(' ') };
}
