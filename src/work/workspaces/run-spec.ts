import { join, resolve } from 'node:path';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { DEPENDENCY_FILES } from '../../core/projects/detect.ts';
import { dependsOn } from '../../core/projects/neighbours.ts';
import type { AgentTask, Assignment, OtherWorktree, ShellTask } from '../../core/runs/protocol.ts';
import { digestOf } from '../../lib/digest.ts';
import { readIfFile } from '../../lib/read-if-file.ts';
import { privateFolder } from '../../system/git/worktree.ts';
import type { SandboxSpec } from '../../system/sandbox/spec.ts';
import { repositoryOf, spansRepositories } from '../jobs/parts.ts';
import { isolationOf, type Site, worktreesBeside } from '../jobs/site.ts';
import type { Job } from '../jobs/types.ts';
import { sandboxOf } from './sandbox.ts';

/** The set-up that a worktree still needs: none if the same command has succeeded there on the same lockfiles. */
export function setupDue(site: Site, path: string): ShellTask | undefined {
  const { setup } = site.settings;
  if (!setup) return undefined;
  const read = (file: string) => readIfFile(file)?.toString('latin1') ?? null;
  const content = digestOf([setup, DEPENDENCY_FILES.map((name) => read(join(path, name)))]);
  const file = join(privateFolder(path), 'muxcrew-setup');
  // A host has its own stamp, which its runner reads.
  return site.clis.host === THIS_MACHINE && read(file) === content
    ? undefined
    : setupTask(site, setup, { file, content });
}

/** With several repositories, it says which one's it is. */
export const nameOfStep = (part: Job, name: string) =>
  spansRepositories(part) ? `${name} of ${repositoryOf(part)}` : name;

export function setupTask({ job, settings }: Site, command: string, stamp: ShellTask['stamp']): ShellTask {
  return {
    kind: 'shell',
    name: nameOfStep(job, 'set-up'),
    command,
    timeoutMs: settings.setup_timeout_seconds * 1000,
    stamp,
  };
}

export const variablesOf = ({ job, port }: Site) => ({
  MUXCREW_JOB: job.id,
  MUXCREW_PORT: String(port),
  // Compose names its containers after the folder, which for such a job is that of the person's checkout.
  ...(spansRepositories(job) && { COMPOSE_PROJECT_NAME: `${job.id}-${job.projectId}` }),
});

/** A worktree of another of the job's repositories, and the set-up that it needs. */
interface Beside {
  site: Site;
  cwd: string;
  setup: ShellTask | undefined;
}

const setupsBeside = (site: Site, cwd: string): Beside[] =>
  worktreesBeside(site, cwd).map((one) => ({ ...one, setup: setupDue(one.site, one.cwd) }));

async function describeOthers(own: Site, beside: Beside[], mayFail: boolean, cache?: string): Promise<OtherWorktree[]> {
  const needs = (one: Site, other: Site) => dependsOn(one.repo.path, one.job.survey.neighbours, other.repo.path);
  const depth = (one: Site, left: number): number =>
    left > 0
      ? Math.max(0, ...beside.map(({ site }) => (site !== one && needs(one, site) ? 1 + depth(site, left - 1) : 0)))
      : 0;
  const inOrder = beside.toSorted((one, other) => depth(one.site, beside.length) - depth(other.site, beside.length));
  const later = [own];
  for (const { site } of inOrder) if (!needs(own, site) && later.some((one) => needs(site, one))) later.push(site);
  return Promise.all(
    inOrder.map(async ({ site, cwd, setup }) => {
      const sandbox = await sandboxOf(site, cwd);
      return {
        cwd,
        isolation: isolationOf(site, cwd),
        // What a set-up installs may link into its cache, which the run's task must then see.
        sandbox: sandbox && { ...sandbox, cache: cache ?? sandbox.cache },
        setup: setup && { ...setup, mayFail },
        isLater: later.includes(site),
      };
    }),
  );
}

/** A run for this job in the folder `cwd`, after the set-up if one is due. */
export async function assign(
  site: Site,
  cwd: string,
  task: Assignment['task'],
  beside = setupsBeside(site, cwd),
): Promise<Assignment> {
  const { job, project } = site;
  // An agent that has broken the set-up must be able to start, or it could not mend it.
  const mayFail = task.kind !== 'shell' && job.sessionId !== null;
  const setup = task.kind === 'shell' && task.stamp ? undefined : setupDue(site, cwd);
  const sandbox = await sandboxOf(site, cwd);
  return {
    title: project.inPlace ? `${job.title} (edits in place)` : job.title,
    cwd,
    ownsCwd: !project.inPlace,
    variables: variablesOf(site),
    isolation: isolationOf(site, cwd),
    sandbox: sandbox && task.kind === 'agent' ? forAgent(sandbox, task) : sandbox,
    asking: { isUnattended: job.isUnattended, limitMs: job.askSeconds ? job.askSeconds * 1000 : undefined },
    setup: setup && { ...setup, mayFail },
    others: beside.length > 0 ? await describeOthers(site, beside, mayFail, sandbox?.cache) : undefined,
    task,
  };
}

export function withoutSetups(assignment: Assignment): Assignment {
  return { ...assignment, setup: undefined, others: assignment.others?.map((one) => ({ ...one, setup: undefined })) };
}

/** With what the agent's own task opens and hides. */
export function forAgent(sandbox: SandboxSpec, { policy }: AgentTask): SandboxSpec {
  const hosts = policy.rules.flatMap((rule) => (rule.type === 'host' ? rule.host : []));
  const hidden = policy.privatePaths?.map(({ path }) => resolve(sandbox.root, path)) ?? [];
  const reads = [...sandbox.reads, ...(policy.readable ?? [])];
  return { ...sandbox, hosts: [...sandbox.hosts, ...hosts], hidden: [...sandbox.hidden, ...hidden], reads };
}
