import { relative, resolve } from 'node:path';
import ignore from 'ignore';
import { isInside } from '../../system/home/inside.ts';
import { placesReached } from './paths.ts';
import type { Action, Policy } from './types.ts';

/** The first of the policy's private files and folders that a read could reach. */
export function findPrivateFile({ paths, filter }: Action & { kind: 'read' }, policy: Policy): string | undefined {
  const { root, privatePaths = [] } = policy;
  if (privatePaths.length === 0) return undefined;
  // Some file systems do not tell upper case from lower.
  const reached = paths.flatMap((path) => placesReached(path, root, policy)).map((path) => path.toLowerCase());
  // ripgrep passes over ignored files, except those that its filter names.
  const filters = ignore({ allowRelativePaths: true }).add(
    expandBraces(filter ?? '').flatMap((one) => one.split(/[\s,]+/)),
  );
  const searched = paths.map((path) => resolve(root, path));
  const folders = paths.length === 0 ? [root] : searched;
  return privatePaths.find(({ path: name, isIgnored }) => {
    const path = resolve(root, name);
    const isNamed = (from: string) => filters.ignores(relative(from, path) + (name.endsWith('/') ? '/' : ''));
    const isFoundFrom = (folder: string) => (filter ? isNamed(folder) || isNamed(root) : !isIgnored);
    const isSearched =
      filter !== undefined && folders.some((one) => one !== path && isInside(path, one) && isFoundFrom(one));
    return reached.some((one) => isInside(one, path.toLowerCase())) || isSearched;
  })?.path;
}

/** With too many choices to try, it stands for any file. */
function expandBraces(pattern: string): string[] {
  if (pattern.split(/[{,]/).length > 24) return ['*'];
  const [, before, choices, after] = /^(.*?)\{([^{}]*)\}(.*)$/s.exec(pattern) ?? [];
  return choices === undefined
    ? [pattern]
    : choices.split(',').flatMap((one) => expandBraces(`${before}${one}${after}`));
}
