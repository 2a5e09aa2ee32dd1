import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { protectedBy } from '../policy/paths.ts';
import { type Checkout, splitNul, tryGit } from './run.ts';

/** What anybody can install, or make from the code. */
const PUBLIC = /(^|\/)(node_modules|__pycache__)\/|(^|\/)\.DS_Store$/;

/** What a folder has that its repository does not share: ignored files, and new ones that are named like keys. Folders end in a slash. */
export async function privatePathsIn(folder: Checkout): Promise<string[]> {
  const others = (...flags: string[]) => tryGit(folder, ['ls-files', '-z', '--others', '--exclude-standard', ...flags]);
  const [ignored, untracked] = await Promise.all([others('--ignored', '--directory'), others()]);
  const isSecret = protectedBy();
  if (ignored.exitCode !== 0) return readdirSync(folder.path).filter(isSecret);
  // A remote's address in git's config may hold a token.
  const config = existsSync(join(folder.path, '.git', 'config')) ? ['.git/config'] : [];
  return [
    ...splitNul(ignored.stdout).filter((path) => !PUBLIC.test(path)),
    ...splitNul(untracked.stdout).filter(isSecret),
    ...config,
  ];
}
