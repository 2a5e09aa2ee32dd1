import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import type { HomeSettings, ProjectSettings } from '../../core/config/schema.ts';
import { nameOfMember, type TeamSettings } from '../../core/config/teams.ts';
import { ANY_HOST, THIS_MACHINE } from '../../core/hosts/names.ts';
import { projects } from '../../core/projects/tables.ts';
import { TIERS } from '../../engines/tiers.ts';
import { Refusal } from '../../lib/refusal.ts';
import { suggest } from '../../lib/text/nearest.ts';
import { readLayers } from './layers.ts';
import { requireKnownNames, type Scope, type Worker } from './names.ts';

const inputOf = () => 'value';

/** Refuses a change of the home's config that brings in a name which stands for nothing. */
export async function requireKnownSettings(
  { context, env }: Omit<Scope, 'project'>,
  next: HomeSettings,
  old: HomeSettings,
): Promise<void> {
  const home = { context, env, project: undefined };
  await checkSection(home, next, old);
  for (const [engine, models] of Object.entries(next.tiers ?? {})) {
    const before = old.tiers?.[engine];
    for (const tier of TIERS)
      await requireKnownNames(
        home,
        { engine, model: models[tier] },
        { old: before && { engine, model: before[tier] }, inputOf },
      );
  }
  for (const [agent, settings] of Object.entries(next.agents ?? {})) {
    const before = { ...old.agents?.[agent], agent };
    await requireKnownNames(
      home,
      { ...settings, agent, model: newModelOnly(settings, before) },
      { old: before, inputOf },
    );
  }
  const known = await context.store.db.select().from(projects);
  for (const [path, section] of Object.entries(next.projects ?? {})) {
    const project = known.find((one) => one.path === path);
    if (project) await checkSection({ ...home, project }, section, old.projects?.[path] ?? {});
    else if (!old.projects?.[path])
      throw unknown(
        'project',
        path,
        known.map((one) => one.path),
      );
  }
}

/** What is doubtful about a key that was just saved, where a refusal would forbid a fair order of steps. */
export async function warningOn(scope: Scope, [key, name]: string[]): Promise<string | undefined> {
  const { context, project } = scope;
  if (key === 'plugins' && name) {
    await context.plugins.sync(context);
    const names = context.plugins.all.map((one) => one.name);
    if (!names.includes(name)) return `No plugin ${JSON.stringify(name)} is loaded yet. ${suggest(name, names)}`.trim();
  }
  if (key !== 'engine') return;
  const { own, inherited } = await readLayers(context, project);
  try {
    await requireKnownNames(scope, { model: own.model ?? inherited.model });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return `Check the model too. ${error.fields?.model}`;
  }
}

/** `inputOf` gives the input for a member's key, such as `members.1.engine`. */
export async function requireKnownMembers(
  scope: Scope,
  team: TeamSettings,
  old: TeamSettings | undefined,
  inputOf: (path: string) => string = String,
): Promise<void> {
  for (const [index, member] of team.members.entries()) {
    if (typeof member === 'string') continue;
    const before = old?.members.find((one) => nameOfMember(one) === member.name);
    await requireKnownNames(scope, member, {
      old: typeof before === 'object' ? before : undefined,
      inputOf: (key) => inputOf(`members.${index}.${key}`),
    });
  }
}

type Section = ProjectSettings & { host?: string; include_on_hosts?: string[] };

function requireKnownHosts({ context }: Scope, next: Section, old: Section): void {
  const added = [...context.hosts.added.keys()];
  const places = [THIS_MACHINE, ANY_HOST, ...added];
  if (next.host && next.host !== old.host && !places.includes(next.host)) throw unknown('host', next.host, places);
  const stranger = next.include_on_hosts?.find(
    (name) => !added.includes(name) && !old.include_on_hosts?.includes(name),
  );
  if (stranger) throw unknown('added host', stranger, added);
}

async function checkSection(scope: Scope, next: Section, old: Section): Promise<void> {
  requireKnownHosts(scope, next, old);
  const { engine, reviewer, orchestrate } = next;
  await requireKnownNames(scope, { engine, model: newModelOnly(next, old) }, { old, inputOf });
  await requireKnownNames(scope, { agent: reviewer }, { old: { agent: old.reviewer }, inputOf });
  for (const [name, team] of Object.entries(next.teams ?? {}))
    await requireKnownMembers(scope, team, old.teams?.[name], inputOf);
  if (!orchestrate || orchestrate === old.orchestrate) return;
  const file = orchestrate.replace(/^~(?=\/)/, scope.context.environments.plain.HOME ?? '');
  // At the top level, a relative path is another file in each project.
  if ((scope.project || isAbsolute(file)) && !existsSync(resolve(scope.project?.path ?? '/', file)))
    throw unknown('file', orchestrate, []);
}

/** The config changes a key at a time, so a new engine is not refused for the model that will be changed next. */
const newModelOnly = (next: Worker, old: Worker = {}) => (next.model === old.model ? undefined : next.model);

function unknown(noun: string, name: string, known: string[]): Refusal {
  const words = `There is no ${noun} ${JSON.stringify(name)}. ${suggest(name, known)}`.trim();
  return new Refusal('invalid', `${words} If it is still to come, add --force.`, {
    value: words,
    force: 'If it is still to come, save it anyway.',
  });
}
