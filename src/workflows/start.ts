import type { Context } from '../context.ts';
import { castingFor, settingsInPlace } from '../crew/casting.ts';
import { type Casting, castFor } from '../crew/seats.ts';
import { TIER_CHOICES } from '../engines/tiers.ts';
import type { Filing, NewJob } from '../jobs/create.ts';
import type { Cast, Step } from '../jobs/crew.ts';
import { trustIn } from '../projects/settings.ts';
import { surveyFolder } from '../projects/survey.ts';
import type { Project } from '../projects/tables.ts';
import { Refusal } from '../refusal.ts';
import { file as fileJob } from '../threads/start.ts';
import { findWorkflow, trustIfOwn, untrustedIn } from './files.ts';
import { continuedBy } from './graph.ts';
import { needsOf, type StepFile, type WorkflowFile } from './schema.ts';

/** Files a job that runs a workflow as its file is now. */
export async function startWorkflow(
  context: Context,
  project: Project,
  wanted: string,
  input: Partial<NewJob>,
  filing: Filing = {},
): Promise<string> {
  const { name, file, content, fault } = await findWorkflow(project, wanted);
  if (!content) throw new Refusal('invalid', fault ?? '');
  const isScheduled = filing.origin === 'routine';
  if (
    !input.brief &&
    !isScheduled &&
    content.steps.some(({ prompt, ask, env }) => /\{\{\s*brief\s*\}\}/.test(JSON.stringify([prompt, ask, env])))
  )
    throw new Refusal('invalid', `${name} uses {{ brief }}, so give one: muxcrew workflow run ${name} TEXT`);
  const steps = await planSteps(await castingFor(context, project, input), content);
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
  return fileJob(
    context,
    project,
    {
      ...input,
      title,
      brief: input.brief ?? content.description ?? name,
      engine,
      model: model ?? undefined,
      tier: tier ?? undefined,
    },
    { ...filing, crew },
  );
}

/** Also what `workflow check` tries, so it starts nothing. */
export async function planSteps(casting: Casting, { steps, defaults }: WorkflowFile): Promise<Step[]> {
  async function castOf(step: StepFile): Promise<Cast> {
    const earlier = step.session === 'continue' ? await castOf(continuedBy(steps, step)[0] as StepFile) : undefined;
    const kept = earlier && {
      agent: earlier.agent ?? undefined,
      engine: earlier.engine,
      model: earlier.tier ?? earlier.model ?? undefined,
    };
    // A model's id means nothing to another engine.
    const usual =
      step.engine && step.engine !== defaults?.engine && !TIER_CHOICES.some((tier) => tier === defaults?.model)
        ? { ...defaults, model: undefined }
        : defaults;
    const { agent, engine, model, permission_mode: mode } = { ...usual, ...kept, ...step };
    const tier = TIER_CHOICES.find((one) => one === model);
    return castFor(
      casting,
      { name: step.id, agent, engine, mode, tier, model: tier ? undefined : model },
      `Step ${step.id}`,
    );
  }
  const planned: Step[] = [];
  for (const step of steps) {
    const { id, prompt, run, ask, env, strategy } = step;
    const isIsolated = strategy?.isolated_worktrees;
    if (isIsolated && casting.project.inPlace)
      throw new Refusal('conflict', `Step ${id} needs worktrees, and this project is edited in place.`);
    const one =
      prompt === undefined ? { name: id, agent: null, engine: 'demo', model: null, tier: null } : await castOf(step);
    const cast = strategy
      ? Array.from({ length: strategy.parallel }, (_, index) => ({ ...one, name: `${id}-${index + 1}` }))
      : ask === undefined
        ? [one]
        : [];
    planned.push({
      id,
      needs: needsOf(step),
      prompt,
      run,
      ask,
      env,
      cast,
      isIsolated,
      continues: step.session === 'continue' ? continuedBy(steps, step)[0]?.id : undefined,
    });
  }
  return planned;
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
