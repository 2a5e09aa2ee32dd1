import { z } from 'zod';
import { yamlText } from '../../core/api/bounded.ts';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import { requireProject } from '../../core/projects/find.ts';
import { messageOf } from '../../lib/refusal.ts';
import { describeJob } from '../../work/jobs/describe.ts';
import { jobDetails } from '../../work/jobs/view.ts';
import { newJob } from '../../work/tasks/create.ts';
import { memberContextFor } from '../members/member-context.ts';
import { kindOf, stepView } from '../members/room.ts';
import { findWorkflow, readWorkflows, type Workflow } from './files.ts';
import { planWorkflow } from './plan.ts';
import { saveWorkflow, workflowToEdit } from './save.ts';
import { jsonSchema, needsOf } from './schema.ts';
import { startWorkflow } from './start.ts';

const inProject = z.strictObject({ folder: inputs.folder });
const name = z.string().min(1).max(300);
const workflowView = z.object({
  name: z.string(),
  file: z.string(),
  text: z.string(),
  description: z.string().nullable(),
  schedule: z.string().nullable(),
  steps: z.array(stepView),
  fault: z.string().nullable(),
});

function view({ name, file, text = '', content, fault }: Workflow): z.infer<typeof workflowView> {
  const steps = (content?.steps ?? []).map((step) => ({
    id: step.id,
    needs: needsOf(step),
    kind: kindOf(step),
    attempts: step.strategy?.parallel ?? 1,
    state: 'backlog' as const,
  }));
  return {
    name,
    file,
    text,
    description: content?.description ?? null,
    schedule: content?.on?.schedule ?? null,
    steps,
    fault: fault ?? null,
  };
}

/** The schedules follow the files. */
const lookedAt = ({ store }: Context) =>
  store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'workflows.read' }));

export const workflowOperations = {
  'workflows.list': defineOperation({
    summary: "List a project's workflows, those with faults too",
    input: inProject,
    output: z.array(workflowView),
    async handle(context, { folder }) {
      const project = await requireProject(context, folder);
      await lookedAt(context);
      return (await readWorkflows(project)).map(view);
    },
  }),

  'workflows.check': defineOperation({
    summary: 'Read one workflow or all, and see that their agents, engines and models are there',
    input: inProject.extend({ name: name.optional(), env: inputs.env }),
    output: z.array(workflowView),
    async handle(context, { folder, name, env }) {
      const project = await requireProject(context, folder);
      const all = name === undefined ? await readWorkflows(project) : [await findWorkflow(project, name)];
      const memberContext = await memberContextFor(context, project, { env });
      for (const one of all)
        await planWorkflow(memberContext, one).catch((error) => Object.assign(one, { fault: messageOf(error) }));
      await lookedAt(context);
      return all.map(view);
    },
  }),

  'workflows.source': defineOperation({
    summary: "Read a workflow's file. With none of that name, the file and its text are null",
    input: inProject.extend({ name, isNew: z.boolean().default(false).describe('Refuses a name that is taken') }),
    output: z.object({ name: z.string(), file: z.string().nullable(), text: z.string().nullable() }),
    async handle(context, { folder, name, isNew }) {
      const found = workflowToEdit(await readWorkflows(await requireProject(context, folder)), name, isNew);
      return { name: found?.name ?? name, file: found?.file ?? null, text: found?.text ?? null };
    },
  }),

  'workflows.save': defineOperation({
    summary: "Write a workflow's file, unless it has a fault, takes another's name or has changed since it was read",
    input: inProject.extend({
      name,
      text: yamlText,
      was: yamlText.nullable().describe('The text that this replaces, or null for a new file'),
    }),
    output: workflowView,
    handle: async (context, { folder, ...edit }) =>
      view(await saveWorkflow(context, await requireProject(context, folder), edit)),
  }),

  'workflows.run': defineOperation({
    summary: 'File a job that runs a workflow',
    input: newJob.omit({ plan: true, agent: true }).partial({ brief: true }).extend({ name }),
    output: jobDetails,
    handle: async (context, { name, ...input }) =>
      describeJob(context, await startWorkflow(context, await requireProject(context, input.folder), name, input)),
  }),

  'workflows.schema': defineOperation({
    summary: 'Give the JSON Schema of a workflow file',
    input: z.strictObject({}),
    output: z.looseObject({}),
    handle: async () => jsonSchema(),
  }),
};
