import { and, eq } from 'drizzle-orm';
import { Refusal } from '../../lib/refusal.ts';
import type { Db } from '../../system/db/store.ts';
import { defaults, type HomeSettings, type ProjectSettings, type Settled } from '../config/schema.ts';
import { MAKE_VENV } from './detect-python.ts';
import type { Survey } from './survey.ts';
import { type Project, trust } from './tables.ts';

const MAKES_ENVIRONMENT = /venv|virtualenv|\b(uv|poetry|pdm|pipenv|hatch|pixi|conda|(micro)?mamba)\b/;

export type Settings = Settled<ProjectSettings>;

/** True or false once the person has answered, or if there is nothing to trust. */
export async function trustIn(db: Db, projectId: string, { needsTrust }: Survey): Promise<boolean | undefined> {
  return needsTrust ? trustInContent(db, projectId, needsTrust.digest) : false;
}

export async function trustInContent(db: Db, projectId: string, digest: string): Promise<boolean | undefined> {
  const [answer] = await db
    .select()
    .from(trust)
    .where(and(eq(trust.projectId, projectId), eq(trust.digest, digest)));
  return answer?.isTrusted;
}

export interface Sources {
  home: HomeSettings;
  survey: Survey;
  isTrusted: boolean;
  /** What the person typed for this job. */
  overrides: ProjectSettings;
}

export const SOURCES = ['default', 'detected', 'home', 'repository', 'project', 'job'] as const;
export type Source = (typeof SOURCES)[number];

/** From the least particular to the most. */
export function layersOf(
  project: Project,
  { home, survey, isTrusted, overrides }: Sources,
): [Source, ProjectSettings][] {
  return [
    ['default', defaults],
    ['detected', { setup: survey.detected.setup, check: survey.detected.check }],
    ['home', home],
    ['repository', survey.harmless],
    ['repository', (isTrusted && survey.needsTrust?.settings) || {}],
    ['project', home.projects?.[project.path] ?? {}],
    ['job', overrides],
  ];
}

/** The settings in force. The more particular source wins; lists add up. */
export function resolveSettings(project: Project, sources: Sources): Settings {
  const { survey } = sources;
  const layers = layersOf(project, sources).map(([, settings]) => settings);
  const given = layers.flatMap((layer) => Object.entries(layer)).filter(([, value]) => value !== undefined);
  const lists = (['allow', 'allow_hosts', 'allow_reads', 'allow_writes', 'always_ask', 'never_write'] as const).map(
    (key) => [key, layers.flatMap((layer) => layer[key] ?? [])],
  );
  // A model and a tier answer the same question, so they come from one source.
  const { model, tier } = layers.findLast((layer) => layer.model ?? layer.tier) ?? {};
  const settings: Settings = {
    ...Object.fromEntries([...given, ...lists]),
    teams: Object.assign({}, ...layers.map(({ teams }) => teams)),
    model,
    tier: model ? undefined : tier,
  };
  // The folder is the person's own and is set up already; `npm ci` there would delete what they have.
  if (project.inPlace) return { ...settings, setup: undefined };
  // A set-up such as `pip install -e .` would otherwise install into a Python that the person uses.
  const lacksVenv = survey.detected.python === 'venv' && settings.setup && !MAKES_ENVIRONMENT.test(settings.setup);
  return lacksVenv ? { ...settings, setup: `${MAKE_VENV} && ${settings.setup}` } : settings;
}

export function requireAllowedMode(project: Project, { mode, allow_full_auto }: Settings): void {
  if (mode !== 'full-auto') return;
  if (project.inPlace) {
    throw new Refusal(
      'conflict',
      'full-auto is refused in a project that edits in place, where no review follows. Use --mode auto-edit.',
    );
  }
  if (!allow_full_auto) {
    throw new Refusal(
      'conflict',
      "full-auto needs this project's opt-in. Run: muxcrew config set --project allow_full_auto true",
    );
  }
}
