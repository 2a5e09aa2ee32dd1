import { namesImage } from '../attachments/files.ts';
import type { Context } from '../context.ts';
import type { NewJob } from '../jobs/create.ts';
import { resolveSettings } from '../projects/settings.ts';
import { surveyFolder } from '../projects/survey.ts';
import type { Project } from '../projects/tables.ts';
import type { Casting } from './seats.ts';

/** The settings as the checkout has them, with none that need trust. Teams and workflows are read in place. */
export async function settingsInPlace(context: Context, project: Project, overrides = {}) {
  return resolveSettings(project, {
    home: await context.config.read(),
    survey: await surveyFolder(project.path),
    isTrusted: false,
    overrides,
  });
}

export async function castingFor(context: Context, project: Project, input: Partial<NewJob>): Promise<Casting> {
  const { engine, model, tier } = await settingsInPlace(context, project, {
    engine: input.engine,
    model: input.model,
    tier: input.tier,
  });
  const usual = {
    engine,
    model,
    tier,
    hasImages: input.attach?.some(namesImage) ?? false,
    hasBudget: input.budget !== undefined,
  };
  return { context, project, env: await context.environments.in(project.path, input.env), usual };
}
