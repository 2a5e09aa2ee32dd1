import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import ignore from 'ignore';
import { currentBranch, findCheckoutRoot, resolveCommit } from '../git/repository.ts';
import type { Checkout } from '../git/run.ts';
import { protectedBy } from '../policy/paths.ts';
import { listFiles } from '../projects/files.ts';
import { errorCode } from '../refusal.ts';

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
  '*.tfvars',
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

export interface Listed {
  path: string;
  size: number;
  stamp: string;
}

export const isSecretUnder = (neverWrite: string[]) => protectedBy(SECRETS, neverWrite);

/** The files that may be indexed. A link is never followed. */
export async function listIndexable(
  folder: Checkout,
  neverWrite: string[],
): Promise<{ files: Listed[]; count: number }> {
  const { paths, count } = await listFiles(folder);
  const isSecret = isSecretUnder(neverWrite);
  // In a repository, git has applied these already.
  const rules = join(folder.path, '.gitignore');
  const ignored =
    !findCheckoutRoot(folder.path) && existsSync(rules)
      ? ignore({ allowRelativePaths: true }).add(readFileSync(rules, 'utf8'))
      : undefined;
  const files = paths.flatMap((path) => {
    const found =
      isSecret(path) || ignored?.ignores(path) || LOCK_FILE.test(basename(path))
        ? undefined
        : lookAt(join(folder.path, path));
    return found?.isFile() ? { path, size: found.size, stamp: `${found.size} ${found.mtimeMs} ${found.ctimeMs}` } : [];
  });
  return { files, count };
}

export async function headOf(folder: Checkout): Promise<{ branch: string | null; commit: string | null }> {
  if (!findCheckoutRoot(folder.path)) return { branch: null, commit: null };
  const [branch = null, commit = null] = await Promise.all([currentBranch(folder), resolveCommit(folder, 'HEAD')]);
  return { branch, commit };
}

function lookAt(path: string) {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === 'ENOTDIR' || errorCode(error) === 'EACCES') return undefined;
    throw error;
  }
}
