// A project's check folder has a checkout of that project, and may have those of other repositories beside it.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import { orUndefined } from '../../lib/or-undefined.ts';
import { readIfFile } from '../../lib/read-if-file.ts';
import { replaceWorkFile } from '../../system/home/durable.ts';
import type { Home } from '../../system/home/paths.ts';
import type { Copy } from './neighbours.ts';
import type { Project } from './tables.ts';

export const checkoutNotes = (root: string) => ({
  /** Holds the checkout's path. */
  place: join(root, 'place'),
  /** Lists the checkouts of other repositories that lie beside it. */
  others: join(root, 'others'),
});

/** A power cut can leave the list empty. */
export const othersIn = (root: string) =>
  orUndefined((): Copy[] => JSON.parse(readFileSync(checkoutNotes(root).others, 'utf8'))) ?? [];

/** Whether `path` is, or was, a check's checkout of this project. */
export function isCheckoutOf({ checks }: Home, path: string, project: Project): boolean {
  const [name = ''] = relative(checks, path).split(sep);
  const root = join(checks, name);
  if (othersIn(root).some(({ checkout, worktree }) => worktree === path && checkout === project.path)) return true;
  // One that was there alone is known by its name, even once the folder is gone.
  const isOwn = basename(path) === `check-${name}` || readIfFile(checkoutNotes(root).place)?.toString() === path;
  return isOwn && name.startsWith(`${project.id}-`);
}

/** Otherwise a repository that has moved would keep its records of these checkouts when they are removed. */
export function followInCheckFolders({ checks }: Home, from: string, to: string): void {
  for (const root of (existsSync(checks) ? readdirSync(checks) : []).map((name) => join(checks, name))) {
    const others = othersIn(root);
    if (!others.some(({ checkout }) => checkout === from)) continue;
    const moved = others.map((one) => (one.checkout === from ? { ...one, checkout: to } : one));
    replaceWorkFile(checkoutNotes(root).others, JSON.stringify(moved));
  }
}
