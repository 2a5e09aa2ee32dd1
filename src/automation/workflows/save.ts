import { mkdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { teamOrMemberName } from '../../core/config/teams.ts';
import type { Context } from '../../core/context.ts';
import type { Project } from '../../core/projects/tables.ts';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { Refusal } from '../../lib/refusal.ts';
import { saveFile } from '../../system/home/durable.ts';
import { isInside } from '../../system/home/inside.ts';
import { FOLDER, nameOfFile, readWorkflows, trustIfOwn, type Workflow, workflowIn } from './files.ts';
import { parseWorkflow } from './parse.ts';
import type { WorkflowFile } from './schema.ts';

const inTurn = createKeyedLock();

/** Undefined if a new one can have the name. */
export function workflowToEdit(all: Workflow[], name: string, isNew = false): Workflow | undefined {
  const found = workflowIn(all, name);
  const refuse = (why: string) => new Refusal('invalid', why, { name: why });
  if (found && isNew) throw refuse(`${found.file} has this name. Choose another.`);
  if (found && found.text === undefined) throw new Refusal('conflict', `${found.fault}`);
  if (!found && !teamOrMemberName.safeParse(name).success)
    throw refuse('A name is made of up to 64 letters, digits and dashes.');
  return found;
}

/** `was` is the text that the edit began from, or null for a new file. */
export function saveWorkflow(
  context: Context,
  project: Project,
  { name, text, was }: { name: string; text: string; was: string | null },
): Promise<Workflow> {
  return inTurn(project.id, async () => {
    const all = await readWorkflows(project);
    const old = workflowToEdit(all, name);
    if ((old?.text ?? null) !== was)
      throw new Refusal('conflict', `${old?.file ?? name} is not as you opened it, so nothing was saved.`);
    const file = old?.file ?? `${FOLDER}/${name}.yaml`;
    const saved = readValid(
      file,
      text,
      all.filter((one) => one !== old),
    );
    const path = join(project.path, file);
    mkdirSync(dirname(path), { recursive: true });
    if (!isInside(realpathSync(dirname(path)), project.path))
      throw new Refusal('forbidden', `${FOLDER} leads out of the project, so nothing was written.`);
    saveFile(path, text, old ? 'w' : 'wx');
    await trustIfOwn(context, project, file, saved.content);
    await context.store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'workflows.changed' }));
    return saved;
  });
}

function readValid(file: string, text: string, others: Workflow[]): Workflow & { content: WorkflowFile } {
  try {
    const content = parseWorkflow(text, file);
    const name = content.name ?? nameOfFile(file);
    const twin = others.find((one) => one.name === name || one.draft?.content.name === name);
    if (twin) throw new Refusal('invalid', `${twin.file} has the name ${name} already. Give this one another.`);
    return { name, file, text, content };
  } catch (error) {
    throw error instanceof Refusal ? new Refusal(error.code, error.message, { text: error.message }) : error;
  }
}
