import { and, eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import { type Checkpoint, listCheckpoints } from '../../system/git/checkpoints/checkpoints.ts';
import { checkpointNow, gitIn, snapshotTree } from '../../system/git/checkpoints/snapshot.ts';
import { changedFiles } from '../../system/git/diff.ts';
import { findPrivateFolder } from '../../system/git/worktree.ts';
import { requireResumable } from '../conversations/resume.ts';
import { getAgentJob, selectTasks } from '../jobs/find.ts';
import { prefixOf } from '../jobs/parts.ts';
import { type Site, siteOf, sitesOf } from '../jobs/site.ts';
import type { Rewinding, Status } from '../jobs/status.ts';
import { jobs } from '../jobs/tables.ts';
import { type AgentJob, isService, type Job, worktreeOf } from '../jobs/types.ts';
import { addWarning, inEveryPart, moveJob, UNCHECKED, unlessMoved, updateJob, warnOnJob } from '../jobs/write.ts';
import { allFilesOf, inEveryWorktree } from '../workspaces/all-files.ts';
import { checkpointsInPlace, folderHistoryOf } from '../workspaces/folder-history.ts';
import { freePort } from '../workspaces/port.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';
import { cutShort, type RewindContext } from './crews.ts';
import { goBack } from './go-back.ts';
import { rewindFolder } from './in-place.ts';
import { describeLandedWork, keepingLandedWork } from './landed-work.ts';
import { listed, type Rewound, recordRewind } from './record.ts';
import { stateOf, stepBack, stepBackInPlace, undoLabel } from './steps.ts';
import { withAgentStopped } from './stop-agent.ts';

const TO_REWIND = 'to rewind it';

export async function checkpointsOf(context: Context, job: Job): Promise<Checkpoint[]> {
  if (isService(job)) return [];
  const site = await siteOf(context, job);
  return worktreeOf(job) ? listCheckpoints(gitIn(site.repo), job.id) : checkpointsInPlace(context, site);
}

/** With no `to`, the last change is undone. One that a crash has cut short has its `from` and `label` already. */
type Request = Partial<Rewinding> & Pick<Rewinding, 'wasHandedIn'>;

/** Puts a job's files as they were at a checkpoint, or with none named, before their last change. */
export async function rewindJob(context: RewindContext, found: Job, wanted: number | undefined) {
  if (found.kind === 'member')
    throw new Refusal('conflict', `${found.id} is a member of job ${found.parentId}. Rewind that.`);
  requireResumable(found);
  await requireTarget(context, await siteOf(context, found), await checkpointsOf(context, found), wanted);
  return withAgentStopped(context, found.id, TO_REWIND, async (job, wasHandedIn) =>
    rewind(context, await siteOf(context, job), { to: wanted, wasHandedIn }),
  );
}

/** Finishes the rewinds that the last daemon began. No command is answered before, so it waits for no login shell. */
export async function finishRewinds(context: RewindContext): Promise<void> {
  const interrupted = and(eq(jobs.state, 'waiting'), eq(jobs.statusKind, 'interrupted'));
  for (const job of await selectTasks(context.store.db, interrupted)) {
    const begun = job.status?.kind === 'interrupted' && job.status.rewinding;
    try {
      if (begun) await rewind(context, await siteOf(context, job, context.environments.plain), begun);
    } catch (error) {
      await warnOnJob(context, job.id, `An undo was cut short, and could not be finished: ${messageOf(error)}`);
    }
  }
}

const rewind = (context: RewindContext, site: Site, request: Request) =>
  (site.project.inPlace ? rewindInPlace : rewindWorktree)(context, site, request);

async function rewindWorktree(context: RewindContext, site: Site, request: Request): Promise<Rewound> {
  const { job } = site;
  const wanted = request.to;
  const sites = await sitesOf(context, site);
  await ensureWorktree(context, site);
  return inEveryWorktree(context, job, async () => {
    const all = await checkpointNow(
      allFilesOf(site),
      job.id,
      wanted === undefined ? 'before an undo' : 'before a rewind',
    );
    const reachable = await keepingLandedWork(sites, all);
    const to = wanted === undefined ? stepBack(reachable) : reachable.find(({ number }) => number === wanted);
    if (!to) throw nothingToUndo(job);
    const present = all.at(-1) as Checkpoint;
    const label = await begin(context, job, request, present, to);
    const { from: left, aside } = await goBack(sites, present, to, label);

    const from = all.find(({ number }) => number === request.from) ?? left;
    const paths: string[] = [];
    for (const { job: part, workplace } of sites) {
      const changed = await changedFiles(workplace, stateOf(from, part).tree, stateOf(to, part).tree);
      paths.push(...changed.map(({ path }) => prefixOf(part) + path));
    }
    const stays = describeLandedWork(job, all[reachable.indexOf(to)], to);
    return context.store.transact(async (tx) => {
      if (aside)
        addWarning(
          tx,
          job.id,
          `Files that only a later rule ignored were removed too. They are in checkpoint ${aside.number}.`,
        );
      if (stays) addWarning(tx, job.id, stays);
      // The agent's last words were about files that are no longer these.
      const before = await updateJob(tx, await getAgentJob(tx.db, job.id), {
        summary: null,
        ...inEveryPart(job, { message: null, pullText: {} }),
      });
      const { now, news, isFinished, rewound } = await recordRewind(context, tx, before, from.number, to, paths);
      if (before.version === job.version) await moveAfterRewind(tx, now, isFinished ?? request.wasHandedIn, news);
      return { ...rewound, warning: [stays, rewound.warning].filter(Boolean).join(' ') || undefined };
    });
  });
}

async function rewindInPlace(context: RewindContext, site: Site, request: Request): Promise<Rewound> {
  const { job, workplace } = site;
  let refusal: unknown;
  const done = await context
    .inWorktree(workplace.path, () =>
      rewindFolder(folderHistoryOf(context, site), job.id, request.to, (from, to) =>
        begin(context, job, request, from, to),
      ),
    )
    .catch((error): undefined => {
      refusal = error;
    });
  const warning = done?.overwritten.length
    ? `Changes by others went back too. Their versions are kept: ${listed(done.overwritten)}`
    : undefined;
  const rewound = await context.store.transact(async (tx) => {
    const before = await getAgentJob(tx.db, job.id);
    const recorded =
      done && (await recordRewind(context, tx, before, request.from ?? done.from.number, done.to, done.paths));
    const { now = before, news = 'nothing was undone', isFinished = request.wasHandedIn } = recorded ?? {};
    if (warning) addWarning(tx, job.id, warning);
    if (before.version === job.version)
      await (isFinished
        ? moveJob(tx, now, 'done', { status: { kind: 'put-back', news }, needsReview: false })
        : moveAfterRewind(tx, now, false, news));
    return recorded?.rewound;
  });
  if (!rewound) throw refusal ?? nothingToUndo(job);
  return { ...rewound, warning: [warning, rewound.warning].filter(Boolean).join(' ') || undefined };
}

/** Stores where the job is going, before any file changes. Gives the label of the checkpoint that will follow. */
async function begin(context: Context, job: AgentJob, request: Request, from: Checkpoint, to: Checkpoint) {
  const label = request.label ?? (request.to === undefined ? undoLabel(to) : `rewind to ${to.number}`);
  const rewinding = { from: from.number, ...request, to: to.number, label };
  const status: Status = { kind: 'interrupted', news: TO_REWIND, rewinding };
  if (await unlessMoved(context, job, (tx, now) => updateJob(tx, now, { status }))) return label;
  throw new Refusal('conflict', `Job ${job.id} was moved meanwhile, so its files are untouched.`);
}

/** Work that had been handed in is checked and shown again. Otherwise it is for the person to say what comes next. */
export async function moveAfterRewind(tx: Tx, job: AgentJob, isHandedIn: boolean, news: string): Promise<AgentJob> {
  const port = job.workspace?.port ?? (await freePort(tx.db));
  const afresh = { ...UNCHECKED, port, needsReview: isHandedIn, cleanup: null, fixRounds: 0 };
  return isHandedIn
    ? moveJob(tx, job, 'checking', { ...afresh, ...cutShort(job), status: { kind: 'put-back', news } })
    : moveJob(tx, job, 'waiting', { ...afresh, retryFrom: 'work', status: { kind: 'interrupted', news } });
}

/** Refuses before the agent is stopped for nothing. */
async function requireTarget(
  context: Context,
  site: Site,
  all: Checkpoint[],
  wanted: number | undefined,
): Promise<void> {
  const { job } = site;
  if (wanted !== undefined) {
    if (all.some(({ number }) => number === wanted)) return;
    throw new Refusal('missing', `Job ${job.id} has no checkpoint ${wanted}. See: muxcrew checkpoints ${job.id}`);
  }
  if (all.length === 0) throw nothingToUndo(job);
  // An agent at work may have made a change that no checkpoint has yet.
  if (!worktreeOf(job) && job.state === 'done' && !stepBackInPlace(all)) throw nothingToUndo(job);
  if (!worktreeOf(job)) return;
  const sites = await sitesOf(context, site);
  if (stepBack(await keepingLandedWork(sites, all))) return;
  for (const { job: part, workplace } of sites) {
    const saved = stateOf(all.at(-1) as Checkpoint, part).tree;
    if (findPrivateFolder(workplace.path) && (await snapshotTree(workplace)) !== saved) return;
  }
  throw nothingToUndo(job);
}

function nothingToUndo(job: AgentJob): Refusal {
  const advice = describeLandedWork(job) ?? `See: muxcrew checkpoints ${job.id}`;
  return new Refusal('conflict', `Job ${job.id} has no earlier change to undo. ${advice}`);
}
