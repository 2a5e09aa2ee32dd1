import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { stringify } from 'yaml';
import type { Context } from '../../core/context.ts';
import { type Project, trust } from '../../core/projects/tables.ts';
import type { Untrusted } from '../../core/projects/trust.ts';
import { digestOf } from '../../lib/digest.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { readText } from '../../lib/text/file.ts';
import { suggest } from '../../lib/text/nearest.ts';
import { LARGEST_YAML_BYTES } from '../../lib/text/yaml-file.ts';
import { tryGit } from '../../system/git/run.ts';
import { isInside } from '../../system/home/inside.ts';
import { namesIn } from '../../work/workspaces/folder-names.ts';
import { type Draft, readDraft, requireValid } from './parse.ts';
import type { WorkflowFile } from './schema.ts';

export const FOLDER = '.muxcrew/workflows';

/** One with a fault has no `content`. */
export interface Workflow {
  name: string;
  /** From the top of the project. */
  file: string;
  /** Missing if the file cannot be read. */
  text?: string;
  content?: WorkflowFile;
  /** What could be read, with faults or without. */
  draft?: Draft;
  fault?: string;
}

export const nameOfFile = (file: string) => basename(file).replace(/\.ya?ml$/i, '');

export async function readWorkflows({ path }: Project): Promise<Workflow[]> {
  const names = namesIn(join(path, FOLDER)).filter((name) => /^[^.].*\.ya?ml$/i.test(name));
  const all: Workflow[] = [];
  for (const own of names.sort()) {
    const workflow: Workflow = { name: nameOfFile(own), file: `${FOLDER}/${own}` };
    try {
      const real = realpathSync(join(path, workflow.file));
      if (!isInside(real, path))
        throw new Refusal('forbidden', `${workflow.file} is a link that leads out of the project.`);
      workflow.text = await readText(real, LARGEST_YAML_BYTES);
      workflow.draft = readDraft(workflow.text, workflow.file);
      const content = requireValid(workflow.draft);
      const twin = all.find(({ name }) => name === (content.name ?? workflow.name));
      if (twin) throw new Refusal('conflict', `${workflow.file}:1: ${twin.file} has the name ${twin.name} already`);
      all.push({ ...workflow, name: content.name ?? workflow.name, content });
    } catch (error) {
      // With the name of another, it could not be opened and mended.
      const name = all.some((one) => one.name === workflow.name) ? own : workflow.name;
      all.push({ ...workflow, name, fault: messageOf(error) });
    }
  }
  return all;
}

/** By its name, or that of its file. */
export function workflowIn(all: Workflow[], name: string): Workflow | undefined {
  return (
    all.find((one) => one.name === name) ??
    all.find(({ file }) => [file, file.replace(/\.ya?ml$/i, '')].some((one) => `/${one}`.endsWith(`/${name}`)))
  );
}

export async function findWorkflow(project: Project, name: string): Promise<Workflow> {
  const all = await readWorkflows(project);
  const found = workflowIn(all, name);
  if (found) return found;
  throw new Refusal(
    'missing',
    `There is no workflow ${JSON.stringify(name)} in ${FOLDER}. ${suggest(name, all)}`.trim(),
  );
}

/** What in a workflow runs by itself or allows more, if anything does. */
export function untrustedIn(file: string, content: WorkflowFile): Untrusted | undefined {
  const modes = [content.defaults, ...content.steps].map((one) => one?.permission_mode ?? 'reviewed');
  if (!content.on && content.steps.every(({ run }) => run === undefined) && modes.every((mode) => mode === 'reviewed'))
    return undefined;
  return {
    digest: digestOf(content),
    title: `Trust ${file}? It runs commands, chooses a mode or has a schedule.`,
    body: stringify(content).trim(),
  };
}

/** For when the person runs or saves a file: if git does not track it, it is their own. A file that merely appears is not. */
export async function trustIfOwn(
  context: Context,
  project: Project,
  file: string,
  content: WorkflowFile,
): Promise<void> {
  const path = join(project.path, file);
  if (!untrustedIn(file, content) || realpathSync(path) !== path) return;
  // Asked from the file's own folder, which may be a submodule.
  const folder = { path: dirname(path), env: context.environments.plain };
  const { exitCode, stdout } = await tryGit(folder, ['--literal-pathspecs', 'ls-files', '--', basename(path)]);
  if (exitCode !== 0 || stdout) return;
  const row = { projectId: project.id, digest: digestOf(content), isTrusted: true };
  await context.store.transact(({ db }) => db.insert(trust).values(row).onConflictDoNothing());
}
