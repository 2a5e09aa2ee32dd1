import { TIER_CHOICES } from '../../engines/tiers.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Fault } from '../../lib/text/yaml-file.ts';
import type { MemberSpec, Step } from '../../work/jobs/crew.ts';
import { type MemberContext, resolveMember } from '../members/roster.ts';
import type { Workflow } from './files.ts';
import { continuedBy } from './graph.ts';
import { needsOf, type StepFile, type WorkflowFile } from './schema.ts';

/** Chooses who takes each step, and starts nothing. Whoever is missing is named along with the file's other faults. */
export async function planWorkflow(
  memberContext: MemberContext,
  { draft, content, fault = '' }: Workflow,
): Promise<{ content: WorkflowFile; steps: Step[] }> {
  if (!draft) throw new Refusal('invalid', fault);
  const faults = [...draft.faults];
  const steps: Step[] = [];
  for (const step of draft.content.steps) {
    // The step that it continues may be the one at fault, or not be there.
    if (step.session === 'continue' && faults.length > 0) continue;
    try {
      steps.push(await planStep(memberContext, draft.content, step));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const found = blame(draft.content, step, error.message);
      if (!faults.some(({ path }) => path.join() === found.path.join())) faults.push(found);
    }
  }
  if (faults.length > 0) throw draft.refusal(faults);
  if (!content) throw new Refusal('invalid', fault);
  return { content, steps };
}

/** Points at the agent or model that the message quotes, or else at the engine. */
function blame({ steps, defaults }: WorkflowFile, step: StepFile, message: string): Fault {
  const wanted = { ...defaults, ...step };
  const key = (['agent', 'model'] as const).find((one) => message.includes(`"${wanted[one]}"`)) ?? 'engine';
  const isDefault = step[key] === undefined && defaults?.[key] !== undefined;
  return { path: isDefault ? ['defaults', key] : ['steps', steps.indexOf(step), key], message };
}

async function planStep(memberContext: MemberContext, file: WorkflowFile, step: StepFile): Promise<Step> {
  const { id, prompt, run, ask, env, strategy } = step;
  const isIsolated = strategy?.isolated_worktrees;
  if (isIsolated && memberContext.project.inPlace)
    throw new Refusal('conflict', `Step ${id} needs worktrees, and this project is edited in place.`);
  const one =
    prompt === undefined
      ? { name: id, agent: null, engine: 'demo', model: null, tier: null }
      : await memberOfStep(memberContext, file, step);
  const attempts =
    strategy && Array.from({ length: strategy.parallel }, (_, at) => ({ ...one, name: `${id}-${at + 1}` }));
  const cast = attempts ?? (ask === undefined ? [one] : []);
  return { id, needs: needsOf(step), prompt, run, ask, env, cast, isIsolated, continues: earlierOf(file, step)?.id };
}

function earlierOf({ steps }: WorkflowFile, step: StepFile): StepFile | undefined {
  return step.session === 'continue' ? continuedBy(steps, step)[0] : undefined;
}

async function memberOfStep(memberContext: MemberContext, file: WorkflowFile, step: StepFile): Promise<MemberSpec> {
  const { defaults } = file;
  const continued = earlierOf(file, step);
  const earlier = continued && (await memberOfStep(memberContext, file, continued));
  const kept = earlier && {
    agent: earlier.agent ?? undefined,
    engine: earlier.engine,
    model: earlier.tier ?? earlier.model ?? undefined,
  };
  // A model's id means nothing to another engine.
  const dropsModel = step.engine && step.engine !== defaults?.engine && !asTier(defaults?.model);
  const usual = dropsModel ? { ...defaults, model: undefined } : defaults;
  const { agent, engine, model, permission_mode: mode } = { ...usual, ...kept, ...step };
  const tier = asTier(model);
  const wanted = { name: step.id, agent, engine, mode, tier, model: tier ? undefined : model };
  return resolveMember(memberContext, wanted, `Step ${step.id}`);
}

const asTier = (model: string | undefined) => TIER_CHOICES.find((tier) => tier === model);
