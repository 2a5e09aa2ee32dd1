import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { rulesFor } from '../../core/projects/grants.ts';
import { Registry } from '../../engines/plugin-api/registry.ts';
import { newId } from '../../lib/ids.ts';
import { Refusal } from '../../lib/refusal.ts';
import { leftRef } from '../../system/git/checkpoints/snapshot.ts';
import { hasHooks, hooksFolder } from '../../system/git/hooks.ts';
import { includedFiles } from '../../system/git/included.ts';
import { type Checkout, git, tryGit } from '../../system/git/run.ts';
import { updateSubmodules } from '../../system/git/submodules.ts';
import { checkOut, privateFolder } from '../../system/git/worktree.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Environment } from '../../system/process/environment.ts';
import { environmentIn } from '../../system/process/worktree-environment.ts';
import { Sandbox } from '../../system/sandbox/sandbox.ts';
import type { SandboxSpec, SandboxWorktree } from '../../system/sandbox/spec.ts';
import { wholeOf } from '../jobs/parts.ts';
import { isolationOf, type Site, worktreesBeside } from '../jobs/site.ts';
import { findCheckout, ownerOf } from '../jobs/types.ts';
import { bottomOf } from '../starting/stack.ts';
import { environmentForHostsCode, hiddenFromHostsCode, runsHostsCode } from './hosts-code.ts';

/** Why a job gets no sandbox, with the fix. Undefined if it gets one. */
export async function whyNoSandbox({
  settings,
  repo,
  clis,
}: Pick<Site, 'settings' | 'repo' | 'clis'>): Promise<string | undefined> {
  return settings.sandbox ? clis.sandboxFault(repo.env) : 'It is switched off by the setting sandbox.';
}

export async function requireSandbox(site: Pick<Site, 'settings' | 'repo' | 'clis'>): Promise<void> {
  const fault = await whyNoSandbox(site);
  if (!fault) return;
  const words = `The code of a fork's pull request runs only in the sandbox. ${fault} If you trust that code, check it out with gh, and use --from.`;
  throw new Refusal('conflict', words, { fromPr: words });
}

/** A pull request could bring hooks of its own, in a folder such as `.husky`. */
export const hooksOf = ({ repo, pullFrom }: Site, worktree: Checkout) => hooksFolder(repo, pullFrom ? repo : worktree);

/** The checkouts' own copies of the files that a fork's code is not given. */
async function keptFromFork(sites: Site[]): Promise<string[]> {
  const lists = sites.map(async ({ repo }) => (await includedFiles(repo)).map((file) => join(repo.path, file)));
  return (await Promise.all(lists)).flat();
}

/**
 * For commands in `root`, which is the job's worktree or a check's checkout. Undefined if the job gets none. They can
 * also change those of the job's other repositories, which lie beside it.
 */
export async function sandboxOf(site: Site, root: string): Promise<SandboxSpec | undefined> {
  const { job, settings, home, store, port } = site;
  const beside = worktreesBeside(site, root);
  const sites = [site, ...beside.map((one) => one.site)];
  const [fault, rules] = await Promise.all([
    whyNoSandbox(site),
    rulesFor(store.db, { ...job, id: ownerOf(job) }, settings, site.clis.host),
  ]);
  if (site.pullFrom === 'fork') await requireSandbox(site);
  if (fault && settings.sandbox && runsHostsCode(site))
    throw new Refusal(
      'conflict',
      `git's hooks and their set-up would run a host's files on this machine, which has no sandbox. ${fault}`,
    );
  if (fault) return undefined;
  const isCheck = isInside(root, home.checks);
  const gitFolder = isolationOf(site, root)?.gitFolder;
  // The links to a project's neighbours lie in the folders above its worktree.
  const neighbours = sites.flatMap((one) =>
    (one.job.survey.neighbours ?? []).map((path) => resolve(one.repo.path, path)),
  );
  const above =
    gitFolder && neighbours.length + beside.length > 0
      ? [root.split('/', home.root.split('/').length + (isCheck ? 3 : 2)).join('/')]
      : [];
  const others = await Promise.all(
    beside.map(
      async ({ site: other, cwd }): Promise<SandboxWorktree> => ({
        root: cwd,
        git: gitFolder
          ? { gitFolder: privateFolder(cwd), leftRef: isCheck ? undefined : leftRef(other.job.id) }
          : undefined,
        lockfiles: await lockfilesOf(other),
      }),
    ),
  );
  return {
    root,
    scratch: home.sandboxes,
    git: gitFolder === undefined ? undefined : { gitFolder, leftRef: isCheck ? undefined : leftRef(job.id) },
    others: others.length > 0 ? others : undefined,
    ownFolders: [home.root, home.sockets],
    cliFolders: new Registry().engines.flatMap(({ privateFolders = [] }) => privateFolders),
    hidden: [
      ...(site.pullFrom === 'fork' ? await keptFromFork(sites) : []),
      ...(await hiddenFromHostsCode([{ site, cwd: root }, ...beside])),
    ],
    reads: [...sites.map((one) => one.repo.path), ...neighbours, ...above, ...settings.allow_reads],
    writes: settings.allow_writes,
    // An agent could otherwise leave something there that makes a check pass.
    cache: join(home.caches, (isCheck ? job : wholeOf(job)).projectId, isCheck ? 'checks' : 'jobs'),
    hosts: [
      ...settings.allow_hosts,
      ...rules.flatMap((rule) => (rule.type === 'host' ? rule.host : [])),
      `localhost:${port}`,
    ],
    lockfiles: await lockfilesOf(site),
    closedPorts: site.ownPorts,
    sharesPorts: !isCheck,
  };
}

/** Those at the bottom of a stack, since nobody has approved the hosts that a job below has added. */
async function lockfilesOf({ job, repo, store }: Site): Promise<SandboxSpec['lockfiles']> {
  const base = findCheckout(await bottomOf(store.db, job))?.base;
  return { repo: repo.path, ref: base ? `refs/heads/${base}` : 'HEAD' };
}

/** Runs a task whose git commands start the project's hooks, in a sandbox if there is a hook of these names. */
export async function withHooks<Result>(
  site: Site,
  path: string,
  names: string[] | undefined,
  task: (worktree: Checkout, hooks: string) => Promise<Result>,
): Promise<Result> {
  const worktree = { ...site.repo, path };
  const hooks = await hooksOf(site, worktree);
  return hasHooks(hooks, names)
    ? withSandbox(site, path, (inside) => task(inside, hooks), [hooks])
    : task(worktree, hooks);
}

/**
 * Runs a task whose git commands may start code of the worktree's. It gets the worktree with its own environment, and
 * what it does with git there is in the worktree afterwards. `outside` is that environment without the sandbox's part.
 */
export async function withSandbox<Result>(
  site: Site,
  path: string,
  task: (worktree: Checkout, outside: Environment) => Promise<Result>,
  reads: string[] = [],
): Promise<Result> {
  const { job } = site;
  const repo = site.machine ? { ...site.repo, env: environmentForHostsCode(site.repo.env) } : site.repo;
  const isolation = isolationOf(site, path);
  if (!isolation) return task({ ...repo, path }, repo.env);
  const spec = await sandboxOf({ ...site, clis: site.hosts.local.clis }, path);
  if (!spec) return environmentIn(repo.env, isolation).then((env) => task({ path, env }, env));
  const sandbox = new Sandbox(
    {
      ...spec,
      git: { gitFolder: isolation.gitFolder, leftRef: leftRef(job.id) },
      reads: [...spec.reads, ...reads],
      sharesPorts: false,
    },
    {
      folder: join(spec.scratch, `hooks-${newId()}`),
      env: repo.env,
      askAboutHost: async () => 'a git hook cannot ask. Add the host to the setting allow_hosts',
    },
  );
  try {
    await sandbox.ready;
    const env = await environmentIn(repo.env, isolation, undefined, sandbox);
    return await task({ path, sandbox, env: sandbox.environmentFrom(env) }, env);
  } finally {
    await sandbox.close();
  }
}

/** Brings the submodules in line with the worktree's index. Their configs are the agent's to write. */
export async function updateOwnSubmodules(site: Site): Promise<void> {
  const { repo, workplace } = site;
  if (existsSync(join(workplace.path, '.gitmodules')))
    await withSandbox(site, workplace.path, (inside) => updateSubmodules(repo, inside));
}

/** Fills a new worktree with files that nobody has approved. A filter of the person's may be a script among them. */
export async function checkOutUnapproved(site: Site, path: string): Promise<void> {
  const worktree = { ...site.repo, path };
  const { stdout } = await tryGit(worktree, [
    'config',
    '--name-only',
    '--get-regexp',
    '^filter\\..*\\.(smudge|process)$',
  ]);
  // Once a worktree has had a sandbox, git starts its filters in one. LFS runs none of its files, and needs the network.
  if (stdout.split('\n').some((key) => key && !key.startsWith('filter.lfs.'))) {
    // A sandbox needs an index.
    await git(worktree, ['read-tree', 'HEAD']);
    await withSandbox({ ...site, others: [] }, path, async () => {});
  }
  await checkOut(worktree);
}
