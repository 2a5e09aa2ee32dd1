// git's hooks, their set-up and some checks run a host's files on this machine, and what those write goes back to the
// host. So they get nothing that the host may not have.
import { join } from 'node:path';
import { hostOfMachine, THIS_MACHINE } from '../../core/hosts/names.ts';
import { projects } from '../../core/projects/tables.ts';
import { installed } from '../../install.ts';
import { includedFiles } from '../../system/git/included.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Environment } from '../../system/process/environment.ts';
import { mayHaveCopies, type Site } from '../jobs/site.ts';

export const runsHostsCode = ({ machine, clis }: Site) => machine !== null && clis.host === THIS_MACHINE;

/** What finds the tools and names the author. */
const KEPT_VARIABLES =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LC_\w+|XDG_\w+|MUXCREW_FAMILY|GIT_(AUTHOR|COMMITTER)_\w+|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|(JAVA|CARGO|RUSTUP)_HOME|GOROOT|(HTTPS?|NO)_PROXY|(https?|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/;

export const environmentForHostsCode = (env: Environment): Environment =>
  Object.fromEntries(
    Object.entries(env).filter(([name, value]) => KEPT_VARIABLES.test(name) && !/:\/\/[^/]*@/.test(value)),
  );

/** The person's other projects, and the files that `.worktreeinclude` lists: in the checkouts, and in the folders `cwd`. */
export async function hiddenFromHostsCode(places: { site: Site; cwd: string }[]): Promise<string[]> {
  const [{ site: own } = { site: undefined }] = places;
  if (!own || !runsHostsCode(own)) return [];
  const needed = [own.home.root, ...places.map(({ site }) => site.repo.path), installed()];
  const isApart = (path: string) => !needed.some((one) => isInside(one, path) || isInside(path, one));
  const others = (await own.store.db.select({ path: projects.path }).from(projects))
    .map(({ path }) => path)
    .filter(isApart);
  const copies = places.map(async ({ site, cwd }) =>
    mayHaveCopies(site, hostOfMachine(site.machine))
      ? []
      : (await includedFiles(site.repo)).flatMap((file) => [join(site.repo.path, file), join(cwd, file)]),
  );
  return [...others, ...(await Promise.all(copies)).flat()];
}
