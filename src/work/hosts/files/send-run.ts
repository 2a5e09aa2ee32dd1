// A run is prepared here, as for this machine. Then its host gets the files that it names, and the paths are changed.

import { dirname, join, relative } from 'node:path';
import { eq } from 'drizzle-orm';
import type { Context } from '../../../core/context.ts';
import { type Places, withPlaces } from '../../../core/hosts/places.ts';
import type { RemoteMachine } from '../../../core/hosts/remote-machine.ts';
import type { Assignment } from '../../../core/runs/protocol.ts';
import { findUnended } from '../../../core/runs/queue.ts';
import { type Run, runs } from '../../../core/runs/tables.ts';
import { installed } from '../../../install.ts';
import { newId } from '../../../lib/ids.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { shorten } from '../../../lib/text/clip.ts';
import { asWorktree } from '../../../system/git/checkpoints/snapshot.ts';
import { copiesIn } from '../../../system/git/own-changes.ts';
import { treeOf } from '../../../system/git/repository.ts';
import { git } from '../../../system/git/run.ts';
import { packOf } from '../../../system/git/transfer/packs.ts';
import { objectsOf } from '../../../system/git/transfer/state.ts';
import { privateFolder } from '../../../system/git/worktree.ts';
import { isInside } from '../../../system/home/inside.ts';
import { getAgentJob, getJob } from '../../jobs/find.ts';
import { partIn } from '../../jobs/parts.ts';
import { mayHaveCopies, type Site, siteOf, worktreesBeside } from '../../jobs/site.ts';
import { type AgentJob, hasAgent, ownerOf, worktreeOf } from '../../jobs/types.ts';
import { warnOnJob } from '../../jobs/write.ts';
import { leaveOldMachine } from '../copies.ts';
import { sendCopies } from './ignored-files.ts';
import { writeRecord } from './record.ts';
import { sendRepository } from './repository.ts';
import { sendRunFiles } from './run-files.ts';
import { sendWorktree } from './sync.ts';

/** The job in whose worktree a run works. A member with none of its own, and a preview, have their job's. */
export async function jobWithFiles({ store: { db } }: Context, jobId: string): Promise<AgentJob> {
  const job = await getJob(db, jobId);
  return hasAgent(job) && worktreeOf(job) ? job : getAgentJob(db, job.parentId ?? jobId);
}

export function sendRun(
  context: Context,
  run: Run,
  machine: RemoteMachine,
  assignment: Assignment,
): Promise<Assignment> {
  const { home, store } = context;
  if (!isInside(assignment.cwd, home.checks)) return send(context, run, machine, assignment);
  const folder = relative(home.root, assignment.cwd).split('/', 2).join('/');
  return context.inWorktree(join(home.root, folder), async () => {
    // The folder may be another check's by now.
    if ((await findUnended(store.db, eq(runs.id, run.id))).length === 0)
      throw new Refusal('conflict', 'The run has ended.');
    await machine.worker.call('emptyFolder', { path: folder, within: join(folder, 'tmp') });
    return send(context, run, machine, assignment);
  });
}

async function send(context: Context, run: Run, machine: RemoteMachine, assignment: Assignment): Promise<Assignment> {
  const { home } = context;
  const { cwd } = assignment;
  const site = await siteOf(context, partIn(await jobWithFiles(context, run.jobId), run.projectId));
  if (site.machine !== machine.name) throw new Refusal('conflict', 'The job has moved to another host.');
  const isCheck = isInside(cwd, home.checks);
  const sending = [{ site, cwd }, ...worktreesBeside(site, cwd)].map(async (one): Promise<Places> => {
    const gitFolder = await (isCheck ? sendCheckout : sendJobsWorktree)(context, machine, one.site, one.cwd);
    const { path } = await sendRepository(machine, one.site);
    return [
      [privateFolder(one.cwd), gitFolder],
      [one.site.repo.path, path],
    ];
  });
  const [sent, worktrees] = await Promise.all([
    sendRunFiles(machine, site, run, assignment),
    Promise.all(sending),
    assignment.task.kind === 'agent' && machine.sendAttachments(ownerOf(site.job)),
  ]);

  const { place } = machine;
  const there = withPlaces(
    assignment,
    [...machine.ownPlaces, ...sent],
    [
      ...worktrees.flat(),
      [home.sockets, place.sockets],
      [home.root, place.home],
      [installed('dist'), join(place.install, 'dist')],
      [process.execPath, place.node],
    ],
  );
  if (there.task.kind === 'agent') there.task.policy.userHome = place.userHome;
  // Those of other daemons' workers, and of a muxcrew that somebody runs there.
  const otherHomes = [dirname(place.home), join(place.userHome, '.muxcrew')];
  for (const { sandbox } of [there, ...(there.others ?? [])])
    sandbox?.ownFolders.push(place.home, place.sockets, ...otherHomes);
  return there;
}

function sendJobsWorktree(context: Context, machine: RemoteMachine, site: Site, path: string): Promise<string> {
  const { host } = machine.worker;
  return context.inWorktree(path, async () => {
    await leaveOldMachine(context, site);
    const record = await sendWorktree(context, machine, site);
    const copies = copiesIn(asWorktree(site.workplace));
    const isAllowed = mayHaveCopies(site, host);
    if (copies.length === 0 || record.hasCopies || record.hasCopies === isAllowed) return record.gitFolder;
    if (isAllowed) await sendCopies(machine, site, site.workplace);
    else
      await warnOnJob(
        context,
        site.job.id,
        `${shorten(copies.join(', '), 300)} stayed on this machine. To let ${host} have what .worktreeinclude lists: ` +
          `muxcrew config set --project include_on_hosts '${JSON.stringify([...(site.settings.include_on_hosts ?? []), host])}'`,
      );
    writeRecord(path, { ...record, hasCopies: isAllowed });
    return record.gitFolder;
  });
}

/** A check there has a checkout of its own too, which is made anew from the commit. */
async function sendCheckout(_context: Context, machine: RemoteMachine, site: Site, path: string): Promise<string> {
  const { job, repo, home } = site;
  const checkout = { ...repo, path };
  const [{ tip }, head] = await Promise.all([sendRepository(machine, site), git(checkout, ['rev-parse', 'HEAD'])]);
  const to = { tree: await treeOf(repo, head), head, merging: [], tip: null, isOnBranch: false };
  const pack = await packOf(repo, objectsOf(to), [tip]);
  const place = { projectId: job.projectId, path: relative(home.root, path), jobId: job.id, branch: null };
  const { gitFolder } = await machine.worker.call(
    'writeWorktree',
    { ...place, id: newId(), to, hasPack: Boolean(pack) },
    pack,
  );
  if (mayHaveCopies(site, machine.worker.host)) await sendCopies(machine, site, checkout);
  return gitFolder;
}
