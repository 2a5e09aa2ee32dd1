import { existsSync, realpathSync, statSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import { Refusal } from '../../lib/refusal.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Context } from '../context.ts';

/** Where a path really leads, as long as that is a file of the folder's own. `root` is a real path. */
export function confine({ home }: Context, root: string, path: string): { file: string; size: number } {
  const written = resolve(root, path);
  const outside = new Refusal('forbidden', `${path} leads out of the project's files, so it cannot be opened here.`);
  if (!isInside(written, root)) throw outside;
  if (!existsSync(written)) throw new Refusal('missing', `There is no file ${path}.`);
  const file = realpathSync(written);
  if (!isInside(file, root) || relative(root, file).toLowerCase().split(sep).includes('.git')) throw outside;
  // A repository of dotfiles can hold the home, and with it the person's token.
  const belongsInHome = [home.worktrees, home.general, home.spaces].some((folder) => isInside(root, folder));
  if (isInside(file, home.root) && !belongsInHome) throw outside;
  const found = statSync(file);
  if (!found.isFile()) throw new Refusal('invalid', `${path} is no file.`);
  return { file, size: found.size };
}
