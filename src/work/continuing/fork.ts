import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { eq } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import { onHost } from '../../core/context.ts';
import { runs } from '../../core/runs/tables.ts';
import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Db } from '../../system/db/store.ts';
import { MESSAGE_REQUEST } from '../conversations/commit-and-pull-texts.ts';
import { chooseEngine } from '../conversations/engine-choice.ts';
import { pendingCopy, recapOf } from '../conversations/handover.ts';
import type { WorkInput } from '../conversations/start-work.ts';
import { syncJob } from '../hosts/copies.ts';
import { hostOf } from '../hosts/set-host.ts';
import { isAtWork } from '../jobs/actions.ts';
import { briefOf } from '../jobs/find.ts';
import { loadTaskSite, type Site, siteOf, sitesOf } from '../jobs/site.ts';
import type { Status } from '../jobs/status.ts';
import { checkoutOf, isTask, type Job, type Task, worktreeOf } from '../jobs/types.ts';
import { moveJob, noteOnJob, unlessMoved } from '../jobs/write.ts';
import { copiedBy, keepBeginning } from '../starting/beginning.ts';
import { type Filing, type Heir, type NewJob, titleFrom } from '../tasks/create.ts';
import { fileJob } from '../tasks/create-with-defaults.ts';
import type { Place } from '../tasks/place.ts';
import { baseTip } from '../workspaces/base.ts';
import { RESOLVE } from '../workspaces/bring-base.ts';
import { freePort } from '../workspaces/port.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';
import { copyConversation } from './copy.ts';
import { type Files, filesOfJob } from './files.ts';

type Wishes = Pick<NewJob, 'title' | 'engine' | 'model' | 'tier' | 'budget' | 'env' | 'attach'> & { text?: string };

/** Files a second job with the files and the conversation that this one has now, and returns its id. */
export async function forkJob(context: AgentContext, job: Job, { text, ...wishes }: Wishes): Promise<string> {
  requireForkable(job);
  const { db } = context.store;
  const site = await siteOf(context, job);
  const sites = await sitesOf(context, site);
  // They follow a base that was renamed, and refuse one that is gone.
  for (const one of sites) await baseTip(one);
  const { engine = job.engine } = wishes;
  const { fault } = await chooseEngine(
    onHost(context, hostOf(job), job.id),
    engine,
    await context.environments.in(site.project.path, wishes.env),
  );
  if (fault) throw new Refusal('unavailable', fault);
  await syncJob(context, job);
  // What would refuse its files must do so before the conversation is copied.
  await filesOfJob(sites);
  const { sessionId, unheard } = await conversationOf(db, job);

  const inherit: Filing['inherit'] = async (heir) => {
    const original =
      engine === job.engine && sessionId && !site.machine ? { id: sessionId, folder: site.workplace.path } : undefined;
    const copy = original && (await copyConversation(context, heir, original));
    // After the conversation, so that every change which the agent remembers is there.
    const files = await filesOfJob(sites);
    const how = copy ? 'a copy of its conversation' : 'its brief, its messages and its diff';
    return {
      places: await Promise.all(heir.places.map((place) => withFiles(heir, place, sites, files))),
      note: `It is a fork of job ${job.id}. Its agent gets ${how}.`,
      inherited: {
        copy: copy ? { engine, sessionId: copy, hasBrief: pendingCopy(job)?.hasBrief !== false } : undefined,
        notice: noticeFor(job),
        handover: [...(await recapOf(db, job, unheard)), ...lastWordsOf(job)],
      },
    };
  };
  const folder = join(site.project.path, job.folder ?? '');
  const id = await fileJob(
    context,
    site.project,
    {
      ...modelFor(job, wishes),
      engine,
      title: wishes.title?.trim() ? wishes.title : text ? titleFrom(text) : `${job.title.slice(0, 900)} (fork)`,
      brief: await briefOf(db, job.id),
      budget: wishes.budget ?? (job.budgetUsd === null ? undefined : Number(job.budgetUsd)),
      attach: [...job.attachments.map(({ path }) => path).filter(existsSync), ...wishes.attach],
      also: sites.slice(1).map(({ project }) => project.path),
      agent: job.agent ?? undefined,
      skills: job.skills,
      mode: job.overrides.mode,
      check: job.overrides.check,
      priority: job.priority,
      host: hostOf(job),
      plan: job.isPlanning,
      outside: job.origin === 'outside',
      backlog: !text,
      env: wishes.env,
    },
    {
      base: checkoutOf(job).base,
      otherBases: Object.fromEntries(sites.slice(1).map((one) => [one.project.path, checkoutOf(one.job).base])),
      unsaid: text ? [...unheard, text] : unheard,
      hasReadOutside: job.hasReadOutside,
      folder: existsSync(folder) ? job.folder : null,
      inherit,
    },
  );
  await context.store.transact(async (tx) => noteOnJob(tx, job.id, `Job ${id} is a fork of this.`));
  if (!text) await awaitMessage(context, id, job);
  return id;
}

function requireForkable(job: Job): asserts job is Task {
  const objection =
    (!isTask(job) && `is of the kind ${job.kind}, which has no files of its own`) ||
    (isTask(job) && job.crew && 'is done by a team or a workflow, which has no single conversation') ||
    (isTask(job) && job.pull?.continued && 'continues a pull request, which has one branch to push to') ||
    (!worktreeOf(job) && 'edits in place, so a second job would share its files');
  if (objection)
    throw new Refusal('conflict', `${job.id} ${objection}. Only one agent's job in a worktree can be forked.`);
}

/** The CLI's id for the job's conversation, and the messages that are not in that yet. */
async function conversationOf(db: Db, job: Task) {
  const [run] = await db
    .select()
    .from(runs)
    .where(eq(runs.id, job.runId ?? ''));
  const own = run?.engine === job.engine ? run : undefined;
  const waiting = own && !own.sessionId ? (own.input as WorkInput).messages : [];
  return {
    sessionId: own?.sessionId ?? job.sessionId ?? pendingCopy(job)?.sessionId,
    unheard: [...waiting, ...job.unsaid].filter((text) => text !== MESSAGE_REQUEST && text !== RESOLVE),
  };
}

/** A model belongs to its engine, while a tier means something on each. */
function modelFor(job: Task, { engine = job.engine, model, tier }: Wishes) {
  if (model || tier) return { model, tier };
  return job.tier ? { tier: job.tier } : { model: (engine === job.engine && job.model) || undefined };
}

async function withFiles({ id }: Heir, place: Place, sites: Site[], all: Files[]): Promise<Place> {
  const site = sites.find(({ project }) => project.id === place.project.id) as Site;
  const files = all[sites.indexOf(site)];
  if (!files) return place;
  const { job, repo } = site;
  const { startCommit, baseCommits, beginning: earlier } = checkoutOf(job);
  const beginning = await keepBeginning(repo, id, place.base, {
    ...files,
    name: `job ${job.id}`,
    baseCommits: [startCommit ?? earlier?.fork ?? [], ...baseCommits].flat(),
    copied: copiedBy(job),
    field: 'id',
  });
  return { ...place, beginning };
}

const lastWordsOf = ({ summary }: Task) =>
  summary ? [frame([{ kind: 'output', name: "the earlier agent's last words", text: summary }])] : [];

function noticeFor(job: Task): string {
  const files =
    job.state === 'done'
      ? 'That job has ended, and your worktree starts from its base branch as that is now.'
      : `Your worktree has a copy of its files${isAtWork(job) ? ', taken in mid-turn, so look at what your last step has done' : ''}.`;
  return `This job is a fork of another, which goes on without you. Until now you worked in that job's worktree, ${worktreeOf(job)}. ${files}`;
}

/** Its worktree is made at once, so that its diff, its shell and a hand-in work before any agent has run. */
async function awaitMessage(context: AgentContext, id: string, original: Task): Promise<void> {
  const site = await loadTaskSite(context, id);
  await ensureWorktree(context, site);
  const port = await freePort(context.store.db);
  const status: Status = { kind: 'interrupted', news: `it is a fork of job ${original.id}`, isFork: true };
  await unlessMoved(context, site.job, (tx, job) => moveJob(tx, job, 'waiting', { status, port }));
}
