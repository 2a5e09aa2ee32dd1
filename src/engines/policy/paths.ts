import { lstatSync, readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import ignore from 'ignore';
import { folded, isInside, mayBeInside } from '../../system/home/inside.ts';
import { isWhollyVisible } from '../../system/sandbox/places.ts';
import { type Policy, type Worktree, worktreesOf } from './types.ts';

/** In the syntax of `.gitignore`, matched without regard to case. */
const NEVER_WRITE = [
  '.git',
  '.env*',
  '*.pem',
  '*.key',
  '*.p12',
  '*.pfx',
  '*.jks',
  '*.keystore',
  'id_rsa*',
  'id_dsa*',
  'id_ecdsa*',
  'id_ed25519*',
  '.ssh',
  '.netrc',
];

/** Named like those, and made to be shared. */
const ORDINARY =
  /\.(example|sample|template|tmpl|tpl|dist|defaults|schema|pub)(\.\w+)?$|(^|\/)(tests?|specs?|__tests__|(__)?fixtures(__)?|testdata|examples?)\/(.*\/)?([^/]*\.(pem|key|p12|pfx|jks|keystore)|id_\w+|\.env[^/]*)$/i;
const NEVER_ORDINARY = /(^|\/)\.(git|ssh)\//i;

const MOST_LINKS = 40;
/** Judging a path takes time by the square of its depth, and no real one comes near this. */
const MOST_PARTS = 200;

export type Place = 'inside' | 'protected' | 'outside' | 'home';

/** Whether a path relative to a worktree is on the never-write list. */
export function isProtected(path: string, extra: string[] = []): boolean {
  return protectedBy(extra)(path);
}

/** The same for many paths. Each list stands alone, so that a "!" in config cannot take a name off ours. */
export function protectedBy(...extra: string[][]): (path: string) => boolean {
  const [own, ...others] = [NEVER_WRITE, ...extra].map((list) => ignore({ allowRelativePaths: true }).add(list));
  const isOrdinary = (path: string) => ORDINARY.test(path) && !NEVER_ORDINARY.test(path);
  return (path) =>
    path !== '' && ((own?.ignores(path) && !isOrdinary(path)) || others.some((list) => list.ignores(path)));
}

/** Compiling the lists costs far more than a look at a path, and a command may name thousands. */
const compiled = new WeakMap<Worktree, (path: string) => boolean>();

function isProtectedIn(worktree: Worktree | undefined, path: string): boolean {
  if (!worktree) return false;
  const matches = compiled.get(worktree) ?? protectedBy(worktree.neverWrite ?? []);
  compiled.set(worktree, matches);
  return matches(relative(worktree.root, path));
}

const worktreeHolding = (path: string, policy: Policy) => worktreesOf(policy).find(({ root }) => isInside(path, root));

/** Those whose rules decide about a path: where it leads, or else the run's own. */
export function worktreesReached(path: string, cwd: string, policy: Policy): Worktree[] {
  if (!policy.others?.length) return [policy];
  const [, ...reached] = placesReached(path, cwd, policy);
  return [...new Set(reached.map((real) => worktreeHolding(real, policy) ?? policy))];
}

/** Where a path leads. Tools differ in whether `..` or a link counts first, so the worst reading wins. */
export function placeOf(path: string, cwd: string, policy: Policy): Place {
  const expanded = path.replace(/^~(?=\/|$)/, () => policy.userHome);
  if (expanded.startsWith('~')) return 'outside';
  const written = resolve(cwd, expanded);
  if (`${cwd}${sep}${expanded}`.split(sep, MOST_PARTS + 1).length > MOST_PARTS)
    return placeOf(written.split(sep, MOST_PARTS / 2).join(sep), sep, policy) === 'home' ? 'home' : 'outside';
  const [, ...reached] = placesReached(path, cwd, policy);
  const places = reached.map((real): Place => {
    const worktree = worktreeHolding(real, policy);
    if (worktree) return isProtectedIn(worktree, real) ? 'protected' : 'inside';
    if (policy.sandbox && isInside(real, policy.sandbox.temporary)) return 'inside';
    if (policy.readable?.some((folder) => isInside(real, folder))) return 'protected';
    return mayBeInside(real, policy.home) ? 'home' : 'outside';
  });
  if (isProtectedIn(worktreeHolding(written, policy), written)) places.push('protected');
  return (['home', 'outside', 'protected'] as const).find((place) => places.includes(place)) ?? 'inside';
}

/** The path as it is written, and where it leads. */
export function placesReached(path: string, cwd: string, { userHome }: Policy): string[] {
  const expanded = path.replace(/^~(?=\/|$)/, () => userHome);
  const written = resolve(cwd, expanded);
  return [written, followLinks(sep, written), followLinks(followLinks(sep, cwd), expanded)];
}

/** Whether a command could read it, and all that a search there would find. */
export function isOpenToCommands(path: string, policy: Policy): boolean {
  const fixedPart = path.replace(/[^/]*[*?[{].*/s, '');
  const [, ...reached] = placesReached(fixedPart, policy.root, policy);
  const isPlain =
    !/^~[^/]/.test(path) && !path.slice(fixedPart.length).includes('..') && path.split(sep).length < MOST_PARTS;
  const isGuarded = reached.some((real) =>
    policy.guardedFolders?.some((one) => mayBeInside(real, one) || mayBeInside(one, real)),
  );
  return (
    isPlain && !isGuarded && reached.every((real) => policy.sandbox && isWhollyVisible(policy.sandbox.places, real))
  );
}

export function isInWorktree(place: Place): boolean {
  return place === 'inside' || place === 'protected';
}

// Unlike realpath, this follows a link whose target does not exist yet, as a write would.
function followLinks(from: string, path: string, depth = 0): string {
  let current = isAbsolute(path) ? sep : from;
  const parts = path.split(sep);
  const lastClimb = parts.lastIndexOf('..');
  for (const [at, part] of parts.entries()) {
    const next = join(current, part);
    const found = depth < MOST_LINKS ? lookAt(next) : {};
    // No link lies below a name that is not there.
    if (!found && at > lastClimb) return join(next, ...parts.slice(at + 1));
    current = found?.target === undefined ? next : followLinks(dirname(next), found.target, depth + 1);
  }
  return current;
}

/** Undefined if nothing is there. */
function lookAt(path: string): { target?: string } | undefined {
  try {
    // Most are no links, and an exception for each would cost far more than this look.
    const found = lstatSync(path, { throwIfNoEntry: false });
    return found && { target: found.isSymbolicLink() ? readlinkSync(path) : undefined };
  } catch {
    return {};
  }
}

/** The rule in the CLI's settings that wants a read or an edit of these paths asked about. */
export function findAskRule(kind: 'read' | 'edit', paths: string[], policy: Policy): string | undefined {
  const reached = (root: string) =>
    paths
      .flatMap((path) => placesReached(path, policy.root, policy))
      .filter((real) => mayBeInside(dirname(real), root))
      .map((real) => relative(folded(root), folded(real)));
  return worktreesOf(policy).flatMap(({ root, askBefore = [] }) =>
    askBefore.filter(
      (rule) => rule.kind === kind && reached(root).some((real) => ignore().add(rule.pattern).ignores(real)),
    ),
  )[0]?.pattern;
}
