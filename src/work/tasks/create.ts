import { join, relative } from 'node:path';
import { eq } from 'drizzle-orm';
import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { textUpTo } from '../../core/api/bounded.ts';
import { inputs } from '../../core/api/operation.ts';
import { otherRepositories } from '../../core/config/schema.ts';
import { onHost } from '../../core/context.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { realFolder } from '../../core/projects/find.ts';
import { requireAllowedMode, resolveSettings, trustIn } from '../../core/projects/settings.ts';
import { surveyFolder, surveyForReading } from '../../core/projects/survey.ts';
import type { Project } from '../../core/projects/tables.ts';
import type { Engine } from '../../engines/contract.ts';
import { requireAgent } from '../../knowledge/agents/agents.ts';
import { requireSkills } from '../../knowledge/agents/skills.ts';
import { attachInput, keepFiles, namesImage } from '../../knowledge/attachments/files.ts';
import { requirePage } from '../../knowledge/wiki/find.ts';
import { attachPage } from '../../knowledge/wiki/references.ts';
import { newId } from '../../lib/ids.ts';
import { maskPlainSecrets } from '../../lib/secrets/find.ts';
import { shorten } from '../../lib/text/clip.ts';
import { learnSecretsOfCopies } from '../../system/git/copied-secrets.ts';
import { includedFiles } from '../../system/git/included.ts';
import { findCheckoutRoot } from '../../system/git/repository.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Environment } from '../../system/process/environment.ts';
import { requireRecentGit } from '../../system/process/versions.ts';
import { agentsOwnModel, chooseAgent, requireModelOrTier } from '../conversations/agent-choice.ts';
import { startWork } from '../conversations/start-work.ts';
import type { Inherited } from '../conversations/tables.ts';
import { chooseHost } from '../hosts/choose.ts';
import { errorStatus } from '../jobs/status.ts';
import { jobs } from '../jobs/tables.ts';
import type { AgentJob, Task } from '../jobs/types.ts';
import { addWarning, insertAgentJob, moveJob, noteOnJob } from '../jobs/write.ts';
import { promiseReadyWorktree } from '../ready/promise.ts';
import { type Begin, keepBeginning } from '../starting/beginning.ts';
import { chooseStart } from '../starting/choose.ts';
import { startInputs } from '../starting/inputs.ts';
import { orAbsentAgent } from '../starting/no-agent.ts';
import { requireSandbox } from '../workspaces/sandbox.ts';
import { modeAcross, requireSharedWorktrees } from './across-repositories.ts';
import { resolveAfter } from './dependencies.ts';
import { newFields } from './field-schemas.ts';
import { plainFieldsOf } from './fields.ts';
import { LONGEST_MESSAGE_BYTES } from './input-limits.ts';
import { checkoutsFor, lookAtBase, lookAtOthers, type Place } from './place.ts';

export const message = (noun: string, advice: string) =>
  textUpTo(
    LONGEST_MESSAGE_BYTES,
    `The ${noun} is over the limit of 4 MB. Put the bulk in a file of the project and name that.`,
  ).refine((text) => text.trim() !== '', `The ${noun} is empty. ${advice}`);

export const newJob = z.strictObject({
  folder: inputs.folder,
  brief: message('brief', 'Say what the agent should do.'),
  ...newFields,
  backlog: z.boolean().default(false),
  unattended: z.boolean().default(false).describe('Refuse whatever would be asked'),
  also: otherRepositories
    .optional()
    .describe("More repositories for it to work in. The project's setting if it is left out"),
  ...startInputs,
  attach: attachInput,
  agent: z.string().min(1).max(100).optional(),
  skills: z.array(z.string().min(1).max(100)).max(20).default([]),
  pages: z.array(z.string().min(1).max(200)).max(20).default([]).describe('Wiki pages for its prompts'),
  outside: z.boolean().default(false).describe("Its brief is somebody else's text, so no project manager may start it"),
  env: inputs.env,
});

/** For `newJob.pick`: what can be chosen wherever an agent is started. */
export const AGENT_FIELDS = { engine: true, model: true, tier: true, budget: true, env: true } as const;

export type NewJob = Omit<z.output<typeof newJob>, 'folder'> & { folder?: string };

/** A job that is about to be filed. Its own place comes first. */
export interface Heir {
  id: string;
  engine: Engine;
  env: Environment;
  places: Place[];
}

/** What only muxcrew itself says of a new job. With an `id` that is taken, nothing is filed again. */
export type Filing = Partial<
  Pick<Task, 'id' | 'origin' | 'parentId' | 'askSeconds' | 'unsaid' | 'bakeoff' | 'source' | 'crew' | 'overrides'> & {
    kind: AgentJob['kind'];
    base: string;
    /** Those of its other repositories, by path. */
    otherBases: Record<string, string>;
    begin: Begin;
    folder: string | null;
    hasReadOutside: boolean;
    /** Why it can run on no other host. */
    staysHere: string;
    /** Gives it what it has from another conversation. It is asked last, since that may have a CLI make a copy. */
    inherit(heir: Heir): Promise<{ places: Place[]; inherited: Inherited; note: string }>;
  }
>;

/** Files a job and returns its id. If its CLI cannot work, the job fails at once: the brief is kept for `retry`. */
export async function createJob(
  context: AgentContext,
  project: Project,
  input: NewJob,
  filing: Filing = {},
): Promise<string> {
  const { store, environments } = context;
  requireModelOrTier(input);
  const { kind = 'job' } = filing;
  const isThread = kind !== 'job';
  if (filing.id && (await store.db.$count(jobs, eq(jobs.id, filing.id))) > 0) return filing.id;
  const env = await environments.in(project.path, input.env);
  await requireRecentGit(env);
  const start = await chooseStart(context, project, env, input, filing);
  const untrusted = (await context.plugins.sync(context, project)).filter(({ state }) => state === 'untrusted');
  const [home, agent, skills, { place, survey }] = await Promise.all([
    context.config.read(),
    input.agent === undefined ? undefined : requireAgent(context, project.path, input.agent),
    requireSkills(context, project.path, input.skills),
    inspectProject(project, isThread, env, start.bottom),
    // Before the brief gives the title and the branch. A faulty list is reported when the worktree is made.
    includedFiles({ path: project.path, env }).then(
      (paths) => learnSecretsOfCopies(project.path, paths),
      () => {},
    ),
  ]);

  const overrides = {
    // No mode lets a thread do more than read, and full-auto would let it read anywhere.
    mode: isThread ? ('auto-edit' as const) : input.mode,
    check: isThread ? '' : input.check,
    engine: input.engine ?? agent?.engine,
    model: input.model,
    tier: input.tier,
    ...filing.overrides,
  };
  const trusted = await trustIn(store.db, project.id, survey);
  const sources = { home, survey, overrides };
  // While the question of trust is open, a yes could still bring the opt-in. The run checks again before it starts.
  requireAllowedMode(project, resolveSettings(project, { ...sources, isTrusted: trusted !== false }));
  const settings = resolveSettings(project, { ...sources, isTrusted: trusted === true });
  const also = isThread ? [] : (input.also ?? settings.also ?? []);
  requireSharedWorktrees(filing.crew, also);
  const others = await lookAtOthers(context, project, also, env, filing.otherBases);
  const mode = await modeAcross(context, { project, settings }, others, sources, filing.crew);
  const repositories = [...(place ? [{ ...place, base: start.bottom ?? place.base }] : []), ...others].map((one) => ({
    path: one.project.path,
    env,
    base: one.base,
    neighbours: one.survey.neighbours,
  }));
  const wish = { asked: input.host, usual: isThread ? undefined : settings.host, obstacle: filing.staysHere };
  const { host, warning: hostWarning } = await chooseHost(context, wish, repositories);
  const isPlain = host === THIS_MACHINE && others.length === 0 && !start.begin && !start.stackedOn && !filing.inherit;
  const startsNow = isPlain && !input.backlog && !input.after?.length;
  const wanted = startsNow && place && { ...place, repo: { path: project.path, env }, settings };
  const ready = wanted && !filing.id ? await promiseReadyWorktree(context, wanted) : {};
  const id = filing.id ?? ready.id ?? newId();
  const there = onHost(context, host, id);
  if (start.begin?.pullFrom === 'fork')
    await requireSandbox({ settings, repo: { path: project.path, env }, clis: there.clis });
  const needs = {
    plans: input.plan === true || isThread,
    hasImages: input.attach.some(namesImage),
    hasBudget: input.budget !== undefined,
  };
  const own = await agentsOwnModel(there, input.model || input.tier ? undefined : agent, settings.engine, env);
  const { engine, model, tier, fault, warning } = await chooseAgent(
    there,
    // A crew has chosen its models already.
    { ...settings, ...own.choice, ...needs, ...(filing.crew && { model: input.model, tier: input.tier }) },
    env,
  ).catch((error) => (input.adopt ? orAbsentAgent(context, error) : Promise.reject(error)));
  const base = start.base ?? place?.base;
  const beginning = start.begin && (await keepBeginning({ path: project.path, env }, id, place && base, start.begin));
  const first = place && {
    ...place,
    base: base ?? place.base,
    stackedOn: start.stackedOn,
    beginning,
    branchPattern: settings.branch_pattern,
  };
  const places = first ? [first, ...others] : [];
  const inheritance = await filing.inherit?.({ id, engine, env, places });
  const attachments = await keepFiles(input.attach, join(context.home.attachments, id));

  environments.remember(id, project.path, input.env);
  await store.transact(async (tx) => {
    const title = input.title?.trim() ? input.title : titleFrom(input.brief);
    const [checkout, ...otherCheckouts] = first
      ? checkoutsFor(context, { id, title }, inheritance?.places ?? places)
      : [];
    const row = {
      checkout,
      otherCheckouts,
      folder: isThread ? null : subfolderOf(project, input.folder),
      id,
      projectId: project.id,
      title,
      brief: start.background ? `${input.brief}\n\n${start.background}` : input.brief,
      pull: start.pull,
      hasReadOutside: start.pull && true,
      engine: engine.id,
      model,
      tier,
      budgetUsd: input.budget?.toFixed(10),
      ...plainFieldsOf(input),
      attachments,
      agent: agent?.name,
      skills,
      after: await resolveAfter(tx.db, id, input.after ?? []),
      origin: input.outside ? ('outside' as const) : ('person' as const),
      isPlanning: input.plan,
      isUnattended: input.unattended,
      mode,
      host,
      inherited: inheritance?.inherited,
    };
    const job = await insertAgentJob(tx, { ...row, survey, unsaid: [], ...filing, overrides, id });
    for (const page of input.pages) await attachPage(tx, id, await requirePage(tx.db, project.id, page));
    tx.emit({ jobId: id }, { type: 'job.created', title });
    for (const text of [warning, own.warning, hostWarning, start.begin?.warning]) if (text) addWarning(tx, id, text);
    for (const { name } of untrusted)
      addWarning(tx, id, `The plugin ${name} is not trusted as it is now, so it does not run. See: muxcrew plugin ls`);
    for (const note of [inheritance?.note, ready.note]) if (note) noteOnJob(tx, id, note);
    if (input.backlog) return;

    if (beginning?.isAdopted) await moveJob(tx, job, 'checking', { needsReview: true, retryFrom: 'check' });
    else await (fault ? moveJob(tx, job, 'failed', { status: errorStatus(fault) }) : startWork(tx, job));
  });
  return id;
}

async function inspectProject(project: Project, isThread: boolean, env: Environment, base?: string) {
  const { path, inPlace } = project;
  if (isThread || inPlace)
    return { place: undefined, survey: await (isThread ? surveyForReading : surveyFolder)(path) };
  const place = await lookAtBase(project, env, base);
  return { place, survey: place.survey };
}

/** A folder's path from the top of its checkout, which may be a job's worktree. Null for the top itself. */
function subfolderOf(project: Project, folder = project.path): string | null {
  const path = realFolder(folder);
  return relative(isInside(path, project.path) ? project.path : (findCheckoutRoot(path) ?? path), path) || null;
}

export function titleFrom(brief: string): string {
  const [firstLine = ''] = brief.trimStart().split(/[\r\n]/, 1);
  // Masked first, since a key that is cut short would no longer look like one.
  const masked = maskPlainSecrets(firstLine.slice(0, 2000));
  return shorten(masked.replace(/^#+\s+/, '').trim(), 72).replace(/ \S{0,20}…$/, '…');
}
