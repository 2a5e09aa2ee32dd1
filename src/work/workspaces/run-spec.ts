import { join, resolve } from 'node:path';
import { DEPENDENCY_FILES } from '../../core/projects/detect.ts';
import type { AgentTask, Assignment, ShellTask } from '../../core/runs/protocol.ts';
import { digestOf } from '../../lib/digest.ts';
import { readIfFile } from '../../lib/read-if-file.ts';
import { privateFolder } from '../../system/git/worktree.ts';
import type { SandboxSpec } from '../../system/sandbox/spec.ts';
import { isolationOf, type Site } from '../jobs/site.ts';
import { sandboxOf } from './sandbox.ts';

/** The set-up that a worktree still needs: none if the same command has succeeded there on the same lockfiles. */
export function setupDue(site: Site, path: string): ShellTask | undefined {
  const { setup } = site.settings;
  if (!setup) return undefined;
  const read = (file: string) => readIfFile(file)?.toString('latin1') ?? null;
  const content = digestOf([setup, DEPENDENCY_FILES.map((name) => read(join(path, name)))]);
  const file = join(privateFolder(path), 'muxcrew-setup');
  return read(file) === content ? undefined : setupTask(site, setup, { file, content });
}

export function setupTask({ settings }: Site, command: string, stamp: ShellTask['stamp']): ShellTask {
  return { kind: 'shell', name: 'set-up', command, timeoutMs: settings.setup_timeout_seconds * 1000, stamp };
}

export const variablesOf = ({ job, port }: Site) => ({ MUXCREW_JOB: job.id, MUXCREW_PORT: String(port) });

/** A run for this job in the folder `cwd`, after the set-up if one is due. */
export async function assign(site: Site, cwd: string, task: Assignment['task']): Promise<Assignment> {
  const { job, project } = site;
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
    // An agent that has broken the set-up must be able to start, or it could not mend it.
    setup: setup && { ...setup, mayFail: task.kind !== 'shell' && job.sessionId !== null },
    task,
  };
}

/** With what the agent's own task opens and hides. */
export function forAgent(sandbox: SandboxSpec, { policy }: AgentTask): SandboxSpec {
  const hosts = policy.rules.flatMap((rule) => (rule.type === 'host' ? rule.host : []));
  const hidden = policy.privatePaths?.map(({ path }) => resolve(sandbox.root, path)) ?? [];
  const reads = [...sandbox.reads, ...(policy.readable ?? [])];
  return { ...sandbox, hosts: [...sandbox.hosts, ...hosts], hidden, reads };
}
