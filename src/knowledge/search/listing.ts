import { existsSync, lstatSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import ignore from 'ignore';
import { listFiles } from '../../core/projects/files.ts';
import { protectedBy } from '../../engines/policy/paths.ts';
import { orUndefined } from '../../lib/or-undefined.ts';
import { currentBranch, findCheckoutRoot, resolveCommit } from '../../system/git/repository.ts';
import { type Checkout, git, splitNul } from '../../system/git/run.ts';

/** On top of what no agent may write. */
const SECRETS = [
  '.npmrc',
  '.pypirc',
  '.pgpass',
  '.htpasswd',
  '.git-credentials',
  '.aws',
  '.dev.vars',
  '*.env',
  '*.tfvars*',
  '*.p8',
  '.secrets',
  'secrets/*.txt',
  '.kube',
  '.docker',
  '.yarnrc.yml',
  'client_secret*.json',
  '*.tfstate*',
  '*.kdbx',
  '*.ppk',
  'credentials',
  '!credentials/',
  'credentials.json',
  'service-account*.json',
  ...['json', 'yaml', 'yml', 'toml', 'txt'].flatMap((ending) => [`secret.${ending}`, `secrets.${ending}`]),
];
/** What Word and LibreOffice leave beside an open file. */
const LOCK_FILE = /^(~\$|\.~lock\.)/;

/** Postgres takes no longer key. */
const LONGEST_PATH = 2000;

export interface Listed {
  path: string;
  size: number;
  stamp: string;
}

export const isSecretUnder = (neverWrite: string[]) => protectedBy(SECRETS, neverWrite);

/** The files that may be indexed. Links, and whatever is gone or unreadable, are left out. */
export async function listIndexable(
  folder: Checkout,
  neverWrite: string[],
  isLoose = false,
): Promise<{ files: Listed[]; count: number }> {
  const isTracked = !isLoose && findCheckoutRoot(folder.path) !== undefined;
  const [{ paths, count }, isIgnored] = await Promise.all([listFiles(folder, isTracked), ignoredIn(folder, isTracked)]);
  const isSecret = isSecretUnder(neverWrite);
  // git lists a file whose folder has since become a link.
  const isReal = new Map(
    [...new Set(paths.map(dirname))].map((name) => [
      name,
      orUndefined(() => realpathSync.native(join(folder.path, name))) === join(folder.path, name),
    ]),
  );
  const files = paths.flatMap((path) => {
    const isLeftOut =
      !isReal.get(dirname(path)) ||
      Buffer.byteLength(path) > LONGEST_PATH ||
      isSecret(path) ||
      isIgnored(path) ||
      LOCK_FILE.test(basename(path));
    const found = isLeftOut ? undefined : orUndefined(() => lstatSync(join(folder.path, path)));
    return found?.isFile() ? { path, size: found.size, stamp: `${found.size} ${found.mtimeMs} ${found.ctimeMs}` } : [];
  });
  return { files, count };
}

/** git has left out what is ignored and new, but not what is ignored and tracked all the same. */
async function ignoredIn(folder: Checkout, isTracked: boolean): Promise<(path: string) => boolean> {
  const file = join(folder.path, '.gitignore');
  const tracked = new Set(
    isTracked ? splitNul(await git(folder, ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'])) : [],
  );
  const rules =
    !isTracked && existsSync(file) ? ignore({ allowRelativePaths: true }).add(readFileSync(file, 'utf8')) : undefined;
  return (path) => rules?.ignores(path) ?? tracked.has(path);
}

export async function headOf(folder: Checkout): Promise<{ branch: string | null; commit: string | null }> {
  if (!findCheckoutRoot(folder.path)) return { branch: null, commit: null };
  const [branch = null, commit = null] = await Promise.all([currentBranch(folder), resolveCommit(folder, 'HEAD')]);
  return { branch, commit };
}
