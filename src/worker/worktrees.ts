import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import type { Answer, Requests, WorktreePlace } from '../core/hosts/protocol.ts';
import { folderOf } from '../core/runs/folder.ts';
import { createKeyedLock } from '../lib/async/keyed-lock.ts';
import { Refusal } from '../lib/refusal.ts';
import { WithBytes } from '../system/channel/server.ts';
import { checkpointRefs, listCheckpoints } from '../system/git/checkpoints/checkpoints.ts';
import { asWorktree, gitIn, leftRef } from '../system/git/checkpoints/snapshot.ts';
import { whyNotCommittable } from '../system/git/commit.ts';
import { dissolveNested } from '../system/git/nested.ts';
import { madeFilesIn, noteCopies, notMadeBySetUp } from '../system/git/own-changes.ts';
import { type Checkout, git, tryGit } from '../system/git/run.ts';
import { archiveOf, isPlainPath, takeArchive } from '../system/git/transfer/archives.ts';
import { changesBetween, FOLLOWING_MOVE, follow, settle } from '../system/git/transfer/follow.ts';
import { packOf, takePack, typesOf } from '../system/git/transfer/packs.ts';
import { objectsOf, readState, type WorktreeState } from '../system/git/transfer/state.ts';
import { isMisread } from '../system/git/unsaved-files.ts';
import {
  addWorktree,
  checkOut,
  commonFolder,
  deleteBranch,
  findPrivateFolder,
  isReady,
  markAsReady,
  notAWorktree,
  privateFolder,
  removeWorktree,
} from '../system/git/worktree.ts';
import type { Home } from '../system/home/paths.ts';
import { removeFolder } from '../system/home/remove.ts';
import type { Environment } from '../system/process/environment.ts';
import { movesIn, namesIn } from '../system/sandbox/git/state.ts';
import { repositoryOf } from './repositories.ts';
import { ticketOf } from './runs.ts';

/** The host's side of a job's worktree, and of a check's checkout. */
export function worktreeCalls(home: Home, env: Environment) {
  const inTurn = createKeyedLock();
  const at = (path: string): Checkout => ({ path: join(home.root, path), env });

  async function read(request: Requests['readWorktree']) {
    const { jobId, branch, known, afterMove, afterCheckpoint, tidiesSince } = request;
    const worktree = at(request.path);
    if (!isReady(worktree.path)) return null;
    const lastStep = await settle(worktree);
    const notes: string[] = [];
    const clone = tidiesSince && (await dissolveNested(worktree, tidiesSince, jobId, notes));
    const objection = clone ?? (tidiesSince && (await whyNotCommittable(worktree)));
    // Before the files, so that no checkpoint is newer than those.
    const all = await listCheckpoints(gitIn(worktree), jobId);
    const state = await readState(worktree, branch);
    const gitFolder = privateFolder(worktree.path);
    const logged = movesIn(join(gitFolder, 'logs', 'HEAD'));
    const leftBehind = movesIn(join(commonFolder(worktree.path), 'logs', leftRef(jobId))).map(({ to }) => to);
    // git may have collected a commit that only a log named.
    const there = await typesOf(worktree, [...logged.slice(afterMove).map(({ to }) => to), ...leftBehind]);
    const moves = logged.slice(afterMove).filter(({ to, what }) => what !== FOLLOWING_MOVE && there.has(to));
    const left = leftBehind.filter((commit) => there.has(commit) && !known.includes(commit));
    const checkpoints = all.filter(({ number }) => number > afterCheckpoint);
    const wanted = [
      ...objectsOf(state),
      ...moves.map(({ to }) => to),
      ...left,
      ...checkpoints.map(({ commit }) => commit),
    ];
    const pack = await packOf(worktree, wanted, known);
    const answer: Answer<'readWorktree'> = {
      ...{ state, gitFolder, lastStep, moves, moveCount: logged.length, left, checkpoints, notes },
      lastCheckpoint: all.at(-1) ?? null,
      madeFiles: Object.fromEntries(
        Object.entries(madeFilesIn(asWorktree(worktree))).filter(([path]) => isPlainPath(path)),
      ),
      objection: objection || null,
      hasClone: Boolean(clone),
      hasPack: pack !== undefined,
    };
    return new WithBytes(answer, pack);
  }

  async function create({ projectId, path, branch }: WorktreePlace, { head }: WorktreeState): Promise<WorktreeState> {
    const [repo, worktree] = [repositoryOf(home, env, projectId), at(path)];
    // Without its link to the repository, it is the only copy of what is in it.
    if (!findPrivateFolder(worktree.path) && namesIn(worktree.path).length > 0) throw notAWorktree(worktree.path);
    await removeWorktree(repo, worktree.path);
    if (branch) await git(repo, ['update-ref', `refs/heads/${branch}`, head]);
    await addWorktree(repo, worktree.path, branch ? [branch] : ['--detach', head]);
    await checkOut(worktree);
    const tree = await git(repo, ['rev-parse', `${head}^{tree}`]);
    return { tree, head, merging: [], tip: branch && head, isOnBranch: branch !== null };
  }

  async function write(request: Requests['writeWorktree'], pack: Readable): Promise<Answer<'writeWorktree'>> {
    const { id, projectId, jobId, branch, from, to, checkpoint } = request;
    const [repo, worktree] = [repositoryOf(home, env, projectId), at(request.path)];
    if (request.hasPack) await takePack(repo, pack, { isStrict: false });
    // A runner may have just taken that number. The next reading then brings its checkpoint.
    const unlessTaken = from ? [''] : [];
    if (checkpoint)
      await tryGit(repo, [
        'update-ref',
        `${checkpointRefs(jobId)}/${checkpoint.number}`,
        checkpoint.commit,
        ...unlessTaken,
      ]);
    const isTaken = await follow(
      worktree,
      { branch, id, from: from ?? (await create(request, to)), to },
      { isNew: !from },
    );
    const gitFolder = privateFolder(worktree.path);
    if (!from) markAsReady(worktree.path);
    // A hand-in takes the set-up's files out of what the agent has committed.
    const made = madeFilesIn(asWorktree(worktree));
    if (from && (await changesBetween(repo, from.tree, to.tree)).some(({ path }) => Object.hasOwn(made, path)))
      rmSync(join(gitFolder, 'muxcrew-setup'), { force: true });
    return { isTaken, gitFolder };
  }

  async function remove({ projectId, path, jobId, branch }: WorktreePlace): Promise<void> {
    const repo = repositoryOf(home, env, projectId);
    if (!existsSync(repo.path)) return;
    if (!findPrivateFolder(at(path).path) && namesIn(at(path).path).length > 0) throw notAWorktree(at(path).path);
    await removeWorktree(repo, at(path).path);
    if (branch) await deleteBranch(repo, branch);
    const input = await git(repo, [
      'for-each-ref',
      '--format=delete %(refname)',
      checkpointRefs(jobId),
      leftRef(jobId),
    ]);
    if (input) await tryGit(repo, ['update-ref', '--stdin'], { input: `${input}\n` });
    // The job's other worktrees may still be there.
    for (let folder = dirname(at(path).path); folder !== home.worktrees; folder = dirname(folder))
      if (existsSync(folder) && readdirSync(folder).length === 0) rmSync(folder, { recursive: true });
  }

  return {
    readWorktree: (request: Requests['readWorktree']) => inTurn(request.path, () => read(request)),
    writeWorktree: (request: Requests['writeWorktree'], pack: Readable) =>
      inTurn(request.path, () => write(request, pack)),

    async emptyFolder({ path, within }: Requests['emptyFolder']) {
      await removeFolder(at(path).path);
      mkdirSync(at(within).path, { recursive: true, mode: 0o700 });
    },

    async readIgnored({ path }: Requests['readIgnored']) {
      const worktree = at(path);
      const found = isReady(worktree.path) ? await notMadeBySetUp(asWorktree(worktree)) : [];
      // What lies in a repository's own folder is no result.
      const paths = found.filter(isPlainPath);
      const odd = paths.find(isMisread);
      if (odd)
        throw new Refusal(
          'conflict',
          `The name of ${join(worktree.path, odd)} is not UTF-8. Rename or remove it there.`,
        );
      return new WithBytes(paths, await archiveOf(worktree.path, paths));
    },

    async putFiles({ top, paths, areCopies }: Requests['putFiles'], archive: Readable) {
      // First, so that no snapshot can take them in between.
      if (areCopies) noteCopies(asWorktree(at(top)), paths);
      await takeArchive(archive, paths, () => at(top).path, home.root);
      if (areCopies) noteCopies(asWorktree(at(top)), paths);
    },

    async removeWorktree(place: Requests['removeWorktree']) {
      await inTurn(place.path, () => remove(place));
      if (existsSync(join(home.worktrees, place.jobId))) return;
      await removeFolder(join(home.attachments, place.jobId));
      for (const runId of namesIn(home.runs))
        if (ticketOf(home, runId)?.jobId === place.jobId) await removeFolder(folderOf(home, runId));
    },
  };
}
