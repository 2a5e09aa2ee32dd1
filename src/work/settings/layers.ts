import { defaults, type HomeSettings } from '../../core/config/schema.ts';
import type { Context } from '../../core/context.ts';
import { GENERAL } from '../../core/projects/general.ts';
import { layersOf, resolveSettings, type Source, trustIn } from '../../core/projects/settings.ts';
import { surveyCommit, surveyFolder } from '../../core/projects/survey.ts';
import type { Project } from '../../core/projects/tables.ts';
import { limitsOf } from '../../core/runs/admit.ts';
import { messageOf } from '../../lib/refusal.ts';

export interface Layers {
  /** What this section of the home's config sets. */
  own: HomeSettings;
  /** What would be in force if it set nothing. */
  inherited: HomeSettings;
  /** Where each inherited value comes from. */
  sources: Record<string, Source>;
  /** Why the repository's own settings could not be read. They are then left out. */
  fault: string | null;
}

/** For a project's section, or with none for the top level. */
export async function readLayers(context: Context, project: Project | undefined): Promise<Layers> {
  const { projects, ...home } = await context.config.read();
  if (!project || project.id === GENERAL) {
    const inherited = { ...defaults, max_live: limitsOf({ max_concurrent: home.max_concurrent }).max_live };
    return { own: home, inherited, sources: sourcesOf([['default', inherited]]), fault: null };
  }
  const { path, inPlace, id } = project;
  const own = projects?.[path] ?? {};
  try {
    const survey = await (inPlace
      ? surveyFolder(path)
      : surveyCommit({ path, env: context.environments.plain }, 'HEAD'));
    const given = { home, survey, isTrusted: (await trustIn(context.store.db, id, survey)) ?? false, overrides: {} };
    return {
      own,
      // A model and a tier come from one source, so the project's own of either hides both.
      inherited: {
        ...resolveSettings(project, given),
        ...(own.tier && { model: undefined }),
        ...(own.model && { tier: undefined }),
      },
      sources: sourcesOf(layersOf(project, given)),
      fault: null,
    };
  } catch (error) {
    const sources = sourcesOf([
      ['default', defaults],
      ['home', home],
    ]);
    return { own, inherited: { ...defaults, ...home }, sources, fault: messageOf(error) };
  }
}

function sourcesOf(layers: [Source, object][]): Record<string, Source> {
  return Object.fromEntries(
    layers.flatMap(([source, settings]) =>
      Object.entries(settings).flatMap(([key, value]) => (value === undefined ? [] : [[key, source]])),
    ),
  );
}
