// Brings a job's two worktrees to agree. Each side is compared with how it stood at the last time, so either may have
// changed, or both, and a step that was cut short can simply be repeated.
import type { Context } from '../../core/context.ts';
import type { CheckpointRef } from '../../core/hosts/protocol.ts';
import type { RemoteMachine } from '../../core/hosts/remote-machine.ts';
import { shorten } from '../../lib/text/clip.ts';
import { commitTree, leftRef } from '../../system/git/checkpoints/snapshot.ts';
import { restoreBranch } from '../../system/git/commit.ts';
import { tryMerges } from '../../system/git/conflicts.ts';
import { packOf, typesOf } from '../../system/git/transfer/packs.ts';
import {
  followState,
  hasSameHead,
  isSameState,
  objectsOf,
  readState,
  type WorktreeState,
} from '../../system/git/transfer/state.ts';
import { requireOwnBranch } from '../../system/git/worktree.ts';
import type { Site } from '../jobs/site.ts';
import { checkoutOf } from '../jobs/types.ts';
import { warnOnJob } from '../jobs/write.ts';
import { fetchWorktree, keepCommits, keepHistory, lastCheckpointOf, placeOf, type Reading } from './fetch.ts';
import { sendIgnored } from './ignored-files.ts';
import { type CopyRecord, readRecord, writeRecord } from './record.ts';
import { sendRepository } from './repository.ts';
import { rescue } from './rescue.ts';

interface Options {
  /** No agent is at work there, so its worktree may be made fit to commit. */
  isAtRest?: boolean;
}

/** The caller holds the worktree's lock. Undefined if the host has no such worktree, which it then does not get. */
export async function syncWorktree(context: Context, machine: RemoteMachine, site: Site, { isAtRest }: Options = {}) {
  const { job, workplace, repo } = site;
  const { branch, startCommit, baseCommits } = checkoutOf(job);
  const stored = readRecord(workplace.path);
  const record = stored?.machine === machine.name ? stored : undefined;
  await restoreBranch(workplace);
  const last = await lastCheckpointOf(site);
  const known = [
    ...(record ? [...objectsOf(record.there), ...record.left] : []),
    last?.commit,
    startCommit,
    ...baseCommits,
  ];
  const [here, reading] = await Promise.all([
    readState(workplace, branch),
    fetchWorktree(machine, site, {
      known: known.filter((id) => typeof id === 'string'),
      afterMove: record?.moveCount ?? 0,
      afterCheckpoint: last?.number ?? 0,
      tidiesSince: (isAtRest && startCommit) || undefined,
    }),
  ]);
  // With a record of another place, that worktree is from before the job moved away.
  const isStale = reading && !record && stored !== undefined;
  if (isStale) await rescue(context, machine, site);
  if (!reading || isStale) {
    if (record) writeRecord(workplace.path, null);
    return { here, record: undefined };
  }

  await keepHistory(site, reading, last?.number ?? 0);
  for (const note of reading.notes) await warnOnJob(context, job.id, `On ${machine.worker.host}: ${note}`);
  // With no record at all, the worktree here has been made anew, and the work is there.
  const target = await agree(context, site, record ?? { here, there: here }, here, reading.state);
  if (!hasSameHead(here, target) && !here.isOnBranch) await requireOwnBranch(repo, branch, workplace.path);
  const now: CopyRecord = {
    ...record,
    machine: machine.name,
    here: await followState(workplace, branch, here, target),
    there: await writeThere(machine, site, reading, target, isAhead(last, reading.lastCheckpoint) ? last : undefined),
    gitFolder: reading.gitFolder,
    moveCount: reading.moveCount,
    left: [...(record?.left ?? []), ...reading.left],
    ...(isAtRest && { objection: reading.objection, hasClone: reading.hasClone }),
  };
  writeRecord(workplace.path, now);
  return { here: now.here, record: now };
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
  const request = { ...placeOf(site), to: here, checkpoint, hasPack: Boolean(pack) };
  // Until it is whole, what is there must not pass for the job's work.
  writeRecord(workplace.path, null);
  const { state, gitFolder } = await machine.worker.call('writeWorktree', request, pack);
  await sendIgnored(machine, site);
  const made = { machine: machine.name, here, there: state, gitFolder, moveCount: 0, left: [] };
  writeRecord(workplace.path, made);
  return made;
}

/** A runner numbers its checkpoints on from the last one that its machine has. */
const isAhead = (here: CheckpointRef | undefined, there: CheckpointRef | null) =>
  here && (!there || here.number > there.number || (here.number === there.number && here.commit !== there.commit));

async function writeThere(
  machine: RemoteMachine,
  site: Site,
  reading: Reading,
  to: WorktreeState,
  checkpoint?: CheckpointRef,
) {
  const { state: from, lastCheckpoint } = reading;
  if (isSameState(from, to) && !checkpoint) return from;
  const theirs = [...objectsOf(from), ...(lastCheckpoint ? [lastCheckpoint.commit] : [])];
  const pack = await packOf(site.repo, [...objectsOf(to), ...(checkpoint ? [checkpoint.commit] : [])], theirs);
  const request = { ...placeOf(site), from, to, checkpoint, hasPack: Boolean(pack) };
  const { state } = await machine.worker.call('writeWorktree', request, pack);
  // If the agent has written meanwhile, that is news for the next time.
  return state.tree === to.tree && hasSameHead(state, to) ? state : to;
}

/** What both should become. If both have moved their branch, the person's or muxcrew's move counts. */
async function agree(
  context: Context,
  site: Site,
  before: Pick<CopyRecord, 'here' | 'there'>,
  here: WorktreeState,
  there: WorktreeState,
): Promise<WorktreeState> {
  const [hasHeadMovedHere, hasHeadMovedThere] = [!hasSameHead(before.here, here), !hasSameHead(before.there, there)];
  if (hasHeadMovedHere && hasHeadMovedThere && here.head !== there.head)
    await keepCommits(site.repo, site.job.id, [there.head]);
  const heads = hasHeadMovedHere ? here : there;
  if (here.tree === before.here.tree || here.tree === there.tree) return { ...heads, tree: there.tree };
  if (there.tree === before.there.tree) return { ...heads, tree: here.tree };
  return { ...heads, tree: await mergeFiles(context, site, before.there.tree, here, there) };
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
