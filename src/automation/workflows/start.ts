import type { AgentContext } from '../../core/agent-context.ts';
import type { Context } from '../../core/context.ts';
import { trustIn } from '../../core/projects/settings.ts';
import { surveyFolder } from '../../core/projects/survey.ts';
import type { Project } from '../../core/projects/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Step } from '../../work/jobs/crew.ts';
import type { Filing, NewJob } from '../../work/tasks/create.ts';
import { fileJob } from '../../work/tasks/create-with-defaults.ts';
import { memberContextFor, settingsInPlace } from '../members/member-context.ts';
import { findWorkflow, trustIfOwn, untrustedIn } from './files.ts';
import { planWorkflow } from './plan.ts';
import type { StepFile } from './schema.ts';

/** Files a job that runs a workflow as its file is now. */
export async function startWorkflow(
  context: AgentContext,
  project: Project,
  wanted: string,
  input: Partial<NewJob>,
  filing: Filing = {},
): Promise<string> {
  const workflow = await findWorkflow(project, wanted);
  const { name, file } = workflow;
  const { content, steps } = await planWorkflow(await memberContextFor(context, project, input), workflow);
  const isScheduled = filing.origin === 'routine';
  if (!input.brief && !isScheduled && content.steps.some(usesBrief))
    throw new Refusal('invalid', `${name} uses {{ brief }}, so give one: muxcrew workflow run ${name} TEXT`);
  await requireOptIn(context, project, steps);
  if (!isScheduled) await trustIfOwn(context, project, file, content);
  const crew = {
    name,
    pattern: 'workflow' as const,
    members: [],
    steps,
    turns: 0,
    isScheduled,
    untrusted: untrustedIn(file, content),
  };
  // A workflow of commands alone needs no agent CLI, and its job has to name one.
  const { engine = 'demo', model, tier } = steps.find(({ prompt }) => prompt !== undefined)?.cast[0] ?? {};
  const title = input.title ?? (input.brief ? undefined : name);
  const brief = input.brief ?? content.description ?? name;
  const wishes = { ...input, title, brief, engine, model: model ?? undefined, tier: tier ?? undefined };
  return fileJob(context, project, wishes, { ...filing, crew });
}

function usesBrief({ prompt, ask, env }: StepFile): boolean {
  return /\{\{\s*brief\s*\}\}/.test(JSON.stringify([prompt, ask, env]));
}

async function requireOptIn(context: Context, project: Project, steps: Step[]): Promise<void> {
  const step = steps.find(({ cast }) => cast[0]?.mode === 'full-auto');
  const survey = await surveyFolder(project.path);
  const byRepository =
    (await trustIn(context.store.db, project.id, survey)) !== false && survey.needsTrust?.settings.allow_full_auto;
  if (!step || (await settingsInPlace(context, project)).allow_full_auto || byRepository) return;
  throw new Refusal(
    'conflict',
    `Step ${step.id} would have to ask: its file asks for full-auto, and the project has not opted in to that. Run: muxcrew config set --project allow_full_auto true`,
  );
}
