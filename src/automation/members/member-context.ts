import type { AgentContext } from '../../core/agent-context.ts';
import { type Context, onHost } from '../../core/context.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { resolveSettings } from '../../core/projects/settings.ts';
import { surveyFolder } from '../../core/projects/survey.ts';
import type { Project } from '../../core/projects/tables.ts';
import { namesImage } from '../../knowledge/attachments/files.ts';
import { requireKnownHost } from '../../work/hosts/choose.ts';
import type { NewJob } from '../../work/tasks/create.ts';
import type { MemberContext } from './roster.ts';

/** The settings as the checkout has them, with none that need trust. Teams and workflows are read in place. */
export async function settingsInPlace(context: Context, project: Project, overrides = {}) {
  return resolveSettings(project, {
    home: await context.config.read(),
    survey: await surveyFolder(project.path),
    isTrusted: false,
    overrides,
  });
}

export async function memberContextFor(
  context: AgentContext,
  project: Project,
  input: Partial<NewJob>,
): Promise<MemberContext> {
  const overrides = { engine: input.engine, model: input.model, tier: input.tier };
  const { engine, model, tier, host: usualHost } = await settingsInPlace(context, project, overrides);
  const host = input.host ?? usualHost ?? THIS_MACHINE;
  requireKnownHost(context, host);
  const usual = {
    engine,
    model,
    tier,
    hasImages: input.attach?.some(namesImage) ?? false,
    hasBudget: input.budget !== undefined,
  };
  return {
    context: onHost(context, host),
    project,
    env: await context.environments.in(project.path, input.env),
    usual,
  };
}
