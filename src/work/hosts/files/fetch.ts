// Reads a worktree on a host. All that comes is outside input: it reaches only this job's own refs and worktree.
import { appendFileSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Answer, CheckpointRef, Requests, WorktreePlace } from '../../../core/hosts/protocol.ts';
import type { RemoteMachine } from '../../../core/hosts/remote-machine.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { checkpointRefs, listCheckpoints } from '../../../system/git/checkpoints/checkpoints.ts';
import { asWorktree, gitIn, leftRef } from '../../../system/git/checkpoints/snapshot.ts';
import { flushRef } from '../../../system/git/durable.ts';
import { noteMadeFiles } from '../../../system/git/own-changes.ts';
import { type Checkout, git } from '../../../system/git/run.ts';
import { takePack, typesOf } from '../../../system/git/transfer/packs.ts';
import { objectsOf } from '../../../system/git/transfer/state.ts';
import { privateFolder } from '../../../system/git/worktree.ts';
import type { Site } from '../../jobs/site.ts';
import { checkoutOf } from '../../jobs/types.ts';

export type Reading = NonNullable<Answer<'readWorktree'>>;

export const placeOf = ({ job, home, workplace }: Site): WorktreePlace => ({
  projectId: job.projectId,
  path: relative(home.root, workplace.path),
  jobId: job.id,
  branch: checkoutOf(job).branch,
});

export async function lastCheckpointOf({ repo, job }: Site): Promise<CheckpointRef | undefined> {
  const latest = ['--sort=-version:refname', '--count=1', '--format=%(refname:lstrip=-1) %(objectname)'];
  const [number, commit] = (await git(repo, ['for-each-ref', ...latest, checkpointRefs(job.id)])).split(' ');
  return commit ? { number: Number(number), commit } : undefined;
}

/** How it stands there, with every object of that stored here. Null if the host has no such worktree. */
export async function fetchWorktree(
  { worker }: RemoteMachine,
  site: Site,
  request: Omit<Requests['readWorktree'], keyof WorktreePlace>,
): Promise<Reading | null> {
  const { repo } = site;
  // git may have collected some since they were noted.
  const known = [...(await typesOf(repo, request.known)).keys()];
  const { answer, stream } = await worker.open('readWorktree', { ...placeOf(site), ...request, known });
  try {
    if (answer?.hasPack) await takePack(repo, stream, { isStrict: true });
    else stream.resume();
  } catch (error) {
    stream.destroy();
    throw worker.isOpen ? error : worker.explain(error);
  }
  if (!answer) return null;
  const [tree = '', ...heads] = objectsOf(answer.state);
  const commits = [
    ...heads,
    ...answer.moves.map(({ to }) => to),
    ...answer.left,
    ...answer.checkpoints.map(({ commit }) => commit),
  ];
  const types = await typesOf(repo, [tree, ...commits]);
  if (types.get(tree) === 'tree' && commits.every((id) => types.get(id) === 'commit')) return answer;
  throw new Refusal('unavailable', `On ${worker.host}: its worker named files or commits that it did not send.`);
}

/**
 * Keeps the host's checkpoints after the number `after`, and gives the job's last one. Where both machines have used a
 * number, the host's goes to the end of the list. `count` passes none that came from here, since a runner may yet take a
 * number below that.
 */
export async function keepCheckpoints(site: Site, { checkpoints }: Reading, after: number) {
  const { job, repo, workplace } = site;
  const own = await listCheckpoints(gitIn(repo), job.id);
  const unmatched = own.filter(({ number }) => number > after).map(({ commit }) => commit);
  let last: CheckpointRef | undefined = own.at(-1);
  let [input, count] = ['', after];
  for (const { number, commit } of checkpoints.filter((one) => one.number > after)) {
    if (unmatched.includes(commit)) unmatched.splice(unmatched.indexOf(commit), 1);
    else {
      last = { number: Math.max(number, (last?.number ?? 0) + 1), commit };
      count = number;
      input += `create ${checkpointRefs(job.id)}/${last.number} ${commit}\n`;
    }
  }
  if (input) {
    await git(repo, ['update-ref', '--stdin'], { input });
    await flushRef(privateFolder(workplace.path), `${checkpointRefs(job.id)}/1`);
  }
  return { latest: last && { number: last.number, commit: last.commit }, count };
}

/** Keeps the rest of what came with a reading besides the files: stray commits, the reflog and what the set-up made. */
export async function keepHistory({ job, repo, workplace }: Site, reading: Reading): Promise<void> {
  const gitFolder = privateFolder(workplace.path);
  await keepCommits(repo, job.id, reading.left);
  noteMadeFiles(asWorktree(workplace), reading.madeFiles);
  // The hand-in reads there what the agent has done with git.
  const now = Math.floor(Date.now() / 1000);
  const lines = reading.moves.map(
    ({ to, what }, index) =>
      `${reading.moves[index - 1]?.to ?? to} ${to} muxcrew <muxcrew@localhost> ${now} +0000\t${what}\n`,
  );
  mkdirSync(join(gitFolder, 'logs'), { recursive: true });
  if (lines.length > 0) appendFileSync(join(gitFolder, 'logs', 'HEAD'), lines.join(''));
}

export async function keepCommits(repo: Checkout, jobId: string, commits: string[]): Promise<void> {
  for (const commit of commits) await git(repo, ['update-ref', '--create-reflog', leftRef(jobId), commit]);
}
