// Whether a job can go to a host is settled when it is filed or moved, before anything is made or spent.
import { resolve } from 'node:path';
import type { Context } from '../../core/context.ts';
import { ANY_HOST, THIS_MACHINE } from '../../core/hosts/names.ts';
import { Refusal } from '../../lib/refusal.ts';
import { suggest } from '../../lib/text/nearest.ts';
import { resolveCommit } from '../../system/git/repository.ts';
import { type Checkout, tryGit } from '../../system/git/run.ts';

export interface Repository extends Checkout {
  base: string;
  neighbours: string[] | undefined;
}

const refuse = (words: string) => new Refusal('invalid', words, { host: words });

export function requireKnownHost({ hosts }: Context, name: string): void {
  const names = [THIS_MACHINE, ANY_HOST, ...hosts.added.keys()];
  if (!names.includes(name))
    throw refuse(
      `There is no host ${JSON.stringify(name)}. ${suggest(name, names)} To add one: muxcrew host add NAME ssh://HOST`,
    );
}

/**
 * A host that is asked for by name is used or refused. The project's default, and `any`, give way to this machine for
 * work that cannot leave it. `repositories` is empty for a job that has no worktree.
 */
export async function chooseHost(
  context: Context,
  { asked, usual, obstacle }: { asked?: string; usual?: string; obstacle?: string },
  repositories: Repository[],
): Promise<{ host: string; warning?: string }> {
  const host = asked ?? usual ?? THIS_MACHINE;
  if (host === THIS_MACHINE) return { host };
  requireKnownHost(context, host);
  if (host === ANY_HOST && context.hosts.added.size === 0) return { host: THIS_MACHINE };
  const why = obstacle ?? (await whyNotOnHosts(repositories));
  if (why && asked && host !== ANY_HOST) throw refuse(`This cannot run on ${host}: ${why}. Use --host local.`);
  if (why) return { host: THIS_MACHINE, warning: `It runs on this machine: ${why}.` };
  if (context.hosts.added.get(host)?.isDraining)
    throw refuse(`${host} takes no new work. Use another --host, or: muxcrew host resume ${host}`);
  return { host };
}

async function whyNotOnHosts(repositories: Repository[]): Promise<string | undefined> {
  if (repositories.length === 0) return 'it works in your own folder, and has no worktree';
  const reasons = repositories.map(async (repo) => {
    const stranger = repo.neighbours?.find(
      (path) => !repositories.some((one) => one.path === resolve(repo.path, path)),
    );
    if (stranger) return `the project depends on ${stranger}, which a host gets only with --also ${stranger}`;
    const commit = (await resolveCommit(repo, `refs/heads/${repo.base}`)) ?? 'HEAD';
    const find = async (...args: string[]) => (await tryGit(repo, ['grep', '-h', '-o', '-E', ...args])).stdout;
    const [submodules, filters] = await Promise.all([
      find('^\\s*path\\s*=', commit, '--', '.gitmodules'),
      find('^[^#]*\\sfilter=(lfs|git-crypt)', commit, '--', ':(glob)**/.gitattributes'),
    ]);
    if (submodules) return 'the project has submodules, which are not sent to a host';
    return filters
      ? `the project keeps files in ${/lfs/.test(filters) ? 'Git LFS' : 'git-crypt'}, which a host cannot read`
      : undefined;
  });
  return (await Promise.all(reasons)).find(Boolean);
}
