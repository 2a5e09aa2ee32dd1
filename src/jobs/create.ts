import { join } from 'node:path';
import { z } from 'zod';
import { inputs } from '../api/operation.ts';
import { amount } from '../config/schema.ts';
import type { Context } from '../context.ts';
import { TIER_CHOICES } from '../engines/tiers.ts';
import { currentBranch, listBranches } from '../git/repository.ts';
import type { Checkout } from '../git/run.ts';
import { newId } from '../ids.ts';
import { MODES } from '../policy/types.ts';
import { requireProject } from '../projects/find.ts';
import { requireAllowedMode, resolveSettings, trustIn } from '../projects/settings.ts';
import { surveyCommit, surveyFolder } from '../projects/survey.ts';
import { Refusal } from '../refusal.ts';
import { shorten } from '../text/clip.ts';
import { chooseAgent, requireModelOrTier } from './agent-choice.ts';
import { keepImages, MOST_IMAGES } from './images.ts';
import { LONGEST_MESSAGE_BYTES, LONGEST_TITLE } from './limits.ts';
import { PRIORITIES } from './priorities.ts';
import { getJob, moveJob, noteOnJob } from './rows.ts';
import { startWork } from './start-work.ts';
import { jobs } from './tables.ts';
import { chooseBranch } from './worktree.ts';

export const message = (noun: string, advice: string) =>
  z
    .string()
    .refine((text) => text.trim() !== '', `The ${noun} is empty. ${advice}`)
    .refine(
      (text) => Buffer.byteLength(text) <= LONGEST_MESSAGE_BYTES,
      `The ${noun} is over the limit of 4 MB. Put the bulk in a file of the project and name that.`,
    );

export const newJob = z.strictObject({
  folder: inputs.folder,
  brief: message('brief', 'Say what the agent should do.'),
  title: z
    .string()
    .max(LONGEST_TITLE, `The title is over the limit of ${LONGEST_TITLE} characters. Put the rest in the brief.`)
    .optional(),
  engine: z.string().max(100).optional(),
  model: z.string().min(1).max(200).optional(),
  tier: z.enum(TIER_CHOICES).optional(),
  budget: amount.optional().describe('The most that it may cost, in US dollars'),
  priority: z.enum(PRIORITIES).default('normal'),
  mode: z.enum(MODES).optional(),
  check: z.string().max(10_000).optional().describe('The empty string means no check'),
  backlog: z.boolean().default(false),
  plan: z.boolean().default(false).describe('Have a plan approved before any change'),
  unattended: z.boolean().default(false).describe('Refuse whatever would be asked'),
  attach: z
    .array(inputs.folder)
    .max(MOST_IMAGES, `A job takes at most ${MOST_IMAGES} images.`)
    .default([])
    .describe('Absolute paths of images'),
  env: inputs.env,
});

/** Files a job and returns its id. If its CLI cannot work, the job fails at once: the brief is kept for `retry`. */
export async function createJob(context: Context, input: z.output<typeof newJob>): Promise<string> {
  const { store, environments } = context;
  requireModelOrTier(input);
  const id = newId();
  const env = environments.from(input.env);
  const [home, project] = await Promise.all([context.config.read(), requireProject(context, input.folder)]);
  const ground = project.inPlace
    ? { survey: await surveyFolder(project.path) }
    : await lookAtBase(context, id, { path: project.path, env });

  const overrides = {
    mode: input.mode,
    check: input.check,
    engine: input.engine,
    model: input.model,
    tier: input.tier,
  };
  const trusted = await trustIn(store.db, project.id, ground.survey);
  const sources = { home, survey: ground.survey, overrides };
  // While the question of trust is open, a yes could still bring the opt-in. The run checks again before it starts.
  requireAllowedMode(project, resolveSettings(project, { ...sources, isTrusted: trusted !== false }));
  const settings = resolveSettings(project, { ...sources, isTrusted: trusted === true });
  const needs = { plans: input.plan, hasImages: input.attach.length > 0, hasBudget: input.budget !== undefined };
  const { engine, model, tier, fault, warning } = await chooseAgent(context, { ...settings, ...needs }, env);
  const images = await keepImages(input.attach, join(context.home.attachments, id));

  environments.remember(id, input.env);
  await store.transact(async (tx) => {
    const title = input.title?.trim() ? input.title : titleFrom(input.brief);
    const row = {
      id,
      projectId: project.id,
      title,
      brief: input.brief,
      engine: engine.id,
      model,
      tier,
      budgetUsd: input.budget?.toFixed(10),
      priority: input.priority,
      images,
      isPlanning: input.plan,
      isUnattended: input.unattended,
      mode: settings.mode,
    };
    await tx.db.insert(jobs).values({ ...row, ...ground, overrides, state: 'backlog', unsaid: [] });
    tx.emit({ jobId: id }, { type: 'job.created', title });
    if (warning) noteOnJob(tx, id, warning, 'warning');
    if (input.backlog) return;
    const job = await getJob(tx.db, id);
    await (fault ? moveJob(tx, job, 'failed', { reason: fault }) : startWork(tx, job));
  });
  return id;
}

async function lookAtBase({ home }: Context, jobId: string, repo: Checkout) {
  // Surveyed at once, because waiting to learn the commit first would add a git call to every start.
  const [branches, survey] = await Promise.all([listBranches(repo), surveyCommit(repo, 'HEAD').catch(() => undefined)]);
  const base = branches.find(({ isCurrent }) => isCurrent);
  if (base) {
    return {
      base: base.name,
      branch: chooseBranch(jobId, branches),
      worktree: join(home.worktrees, jobId),
      survey: survey ?? (await surveyCommit(repo, base.commit)),
    };
  }
  const unborn = await currentBranch(repo);
  throw new Refusal(
    'conflict',
    unborn
      ? `The branch ${unborn} in ${repo.path} has no commit yet, and a job starts from one. Commit your files, or run: muxcrew project add`
      : `HEAD is detached in ${repo.path}, so there is no branch to merge into. Check one out: git switch BRANCH`,
  );
}

export function titleFrom(brief: string): string {
  const [firstLine = ''] = brief.trimStart().split(/\r?\n/, 1);
  return shorten(firstLine.replace(/^#+ +/, '').trim(), 72).replace(/ \S{0,20}…$/, '…');
}
