// Brings a job's two worktrees to agree. Each is compared with the last state that they shared, so either may have
// changed, or both. The daemon, the worker or the link may die at any point.

import type { Context } from '../../../core/context.ts';
import type { Requests } from '../../../core/hosts/protocol.ts';
import type { RemoteMachine } from '../../../core/hosts/remote-machine.ts';
import { newId } from '../../../lib/ids.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { shorten } from '../../../lib/text/clip.ts';
import { commitTree, leftRef } from '../../../system/git/checkpoints/snapshot.ts';
import { restoreBranch } from '../../../system/git/commit.ts';
import { tryMerges } from '../../../system/git/conflicts.ts';
import { follow, settle } from '../../../system/git/transfer/follow.ts';
import { packOf, typesOf } from '../../../system/git/transfer/packs.ts';
import {
  hasSameHead,
  isSameState,
  objectsOf,
  readState,
  type WorktreeState,
} from '../../../system/git/transfer/state.ts';
import { requireOwnBranch } from '../../../system/git/worktree.ts';
import type { Site } from '../../jobs/site.ts';
import { checkoutOf } from '../../jobs/types.ts';
import { warnOnJob } from '../../jobs/write.ts';
import {
  fetchWorktree,
  keepCheckpoints,
  keepCommits,
  keepHistory,
  lastCheckpointOf,
  placeOf,
  type Reading,
} from './fetch.ts';
import { sendIgnored } from './ignored-files.ts';
import { type CopyRecord, readRecord, writeRecord } from './record.ts';
import { sendRepository } from './repository.ts';
import { rescue } from './rescue.ts';

interface Options {
  /** No agent is at work there, so its worktree may be made fit to commit. */
  isAtRest?: boolean;
}

/** An agent would have to write the very files that are being sent, this many times over. */
const MOST_TRIES = 5;

/** The caller holds the worktree's lock. The record is undefined if the host has no such worktree, which it then does not get. */
export async function syncWorktree(context: Context, machine: RemoteMachine, site: Site, options: Options = {}) {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const synced = await tryToSync(context, machine, site, options);
    if (synced) return synced;
  }
  throw new Refusal(
    'conflict',
    `The same files keep changing here and on ${machine.worker.host}. Try again in a moment.`,
  );
}

/** Undefined if a side has changed meanwhile, where it was to be written. */
async function tryToSync(context: Context, machine: RemoteMachine, site: Site, { isAtRest }: Options) {
  const { job, workplace, repo } = site;
  const { branch, startCommit, baseCommits } = checkoutOf(job);
  const stored = readRecord(workplace.path);
  const before = stored?.machine === machine.name ? stored : undefined;
  await restoreBranch(workplace);
  const [lastStepHere, last] = await Promise.all([settle(workplace), lastCheckpointOf(site)]);
  const afterCheckpoint = Math.min(last?.number ?? 0, before?.checkpointCount ?? Number.POSITIVE_INFINITY);
  const known = [
    ...(before ? [...objectsOf(before.base), ...before.left] : []),
    last?.commit,
    startCommit,
    ...baseCommits,
  ];
  const [here, reading] = await Promise.all([
    readState(workplace, branch),
    fetchWorktree(machine, site, {
      known: known.filter((id) => typeof id === 'string'),
      afterMove: before?.moveCount ?? 0,
      afterCheckpoint,
      tidiesSince: (isAtRest && startCommit) || undefined,
    }),
  ]);
  // With a record of another place, that worktree is from before the job moved away.
  const isStale = reading && !before && stored !== undefined;
  if (isStale) await rescue(context, machine, site);
  if (!reading || isStale) {
    if (before) writeRecord(workplace.path, null);
    return { here, record: undefined };
  }

  const { latest, count: checkpointCount } =
    reading.checkpoints.length > 0
      ? await keepCheckpoints(site, reading, afterCheckpoint)
      : { latest: last, count: afterCheckpoint };
  await keepHistory(site, reading);
  for (const note of reading.notes) await warnOnJob(context, job.id, `On ${machine.worker.host}: ${note}`);
  const there = reading.state;
  // With no record at all, the worktree here has been made anew, and the work is there.
  const base = before ? baseOf(before, lastStepHere, reading.lastStep) : here;
  const to = await agree(context, site, base, here, there);
  const [id, isDueHere] = [newId(), !isSameState(here, to)];
  // A runner numbers its checkpoints on from the last one that its machine has.
  const checkpoint = latest && latest.number > (reading.lastCheckpoint?.number ?? 0) ? latest : undefined;
  const isDueThere = checkpoint !== undefined || !isSameState(there, to);
  const record: CopyRecord = {
    ...before,
    machine: machine.name,
    base: isDueHere ? base : there,
    step: isDueHere || isDueThere ? { id, afterHere: there, afterBoth: to } : undefined,
    gitFolder: reading.gitFolder,
    moveCount: reading.moveCount,
    checkpointCount,
    left: [...(before?.left ?? []), ...reading.left],
    ...(isAtRest && { objection: reading.objection, hasClone: reading.hasClone }),
  };
  writeRecord(workplace.path, record);
  if (!hasSameHead(here, to) && !here.isOnBranch) await requireOwnBranch(repo, branch, workplace.path);
  if (isDueHere && !(await follow(workplace, { id, branch, from: here, to }))) return undefined;
  if (isDueThere && !(await writeThere(machine, site, reading, { id, to, checkpoint }))) return undefined;
  const done = { ...record, base: to, step: undefined };
  writeRecord(workplace.path, done);
  return { here: to, record: done };
}

function baseOf({ base, step }: CopyRecord, lastStepHere: string | null, lastStepThere: string | null): WorktreeState {
  if (!step) return base;
  return lastStepThere === step.id ? step.afterBoth : lastStepHere === step.id ? step.afterHere : base;
}

/** The same, and a host that lacks the worktree gets it. */
export async function sendWorktree(context: Context, machine: RemoteMachine, site: Site): Promise<CopyRecord> {
  const [{ tip }, { here, record }] = await Promise.all([
    sendRepository(machine, site),
    syncWorktree(context, machine, site),
  ]);
  if (record) return record;
  const { workplace, repo } = site;
  const checkpoint = await lastCheckpointOf(site);
  const pack = await packOf(repo, [...objectsOf(here), ...(checkpoint ? [checkpoint.commit] : [])], [tip]);
  const request = { ...placeOf(site), id: newId(), to: here, checkpoint, hasPack: Boolean(pack) };
  // Until it is whole, what is there must not pass for the job's work.
  writeRecord(workplace.path, null);
  const { gitFolder } = await machine.worker.call('writeWorktree', request, pack);
  await sendIgnored(machine, site);
  const checkpointCount = checkpoint?.number ?? 0;
  const made = { machine: machine.name, base: here, gitFolder, moveCount: 0, checkpointCount, left: [] };
  writeRecord(workplace.path, made);
  return made;
}

type Write = Pick<Requests['writeWorktree'], 'id' | 'to' | 'checkpoint'>;

async function writeThere(
  { worker }: RemoteMachine,
  site: Site,
  { state: from, lastCheckpoint }: Reading,
  write: Write,
) {
  const { to, checkpoint } = write;
  const theirs = [...objectsOf(from), ...(lastCheckpoint ? [lastCheckpoint.commit] : [])];
  const pack = await packOf(site.repo, [...objectsOf(to), ...(checkpoint ? [checkpoint.commit] : [])], theirs);
  return (await worker.call('writeWorktree', { ...placeOf(site), ...write, from, hasPack: Boolean(pack) }, pack))
    .isTaken;
}

/** What both should become. If both have moved their branch, the person's or muxcrew's move counts. */
async function agree(
  context: Context,
  site: Site,
  base: WorktreeState,
  here: WorktreeState,
  there: WorktreeState,
): Promise<WorktreeState> {
  const hasHeadMovedHere = !hasSameHead(base, here);
  if (hasHeadMovedHere && ![base.head, here.head].includes(there.head))
    await keepCommits(site.repo, site.job.id, [there.head]);
  const heads = hasHeadMovedHere ? here : there;
  if (here.tree === base.tree || here.tree === there.tree) return { ...heads, tree: there.tree };
  return {
    ...heads,
    tree: there.tree === base.tree ? here.tree : await mergeFiles(context, site, base.tree, here, there),
  };
}

async function mergeFiles(
  context: Context,
  { job, repo }: Site,
  base: string,
  here: WorktreeState,
  there: WorktreeState,
) {
  const isThere = (await typesOf(repo, [base])).has(base);
  const fork = await commitTree(repo, isThere ? base : `${there.head}^{tree}`, []);
  const sides: [string, string] = [
    await commitTree(repo, here.tree, [fork]),
    await commitTree(repo, there.tree, [fork]),
  ];
  const [{ tree = here.tree, conflicts = [] } = {}] = await tryMerges(repo, [sides]);
  if (conflicts.length === 0) return tree;
  await keepCommits(repo, job.id, sides);
  const names = shorten(conflicts.join(', '), 500);
  await warnOnJob(
    context,
    job.id,
    `${names} changed both here and on its host, and now has conflict markers. Both versions are kept: git reflog ${leftRef(job.id)}`,
  );
  return tree;
}
