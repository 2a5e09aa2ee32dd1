// The first daemon after a boot mends what a power cut may have left. What muxcrew has acknowledged was flushed, in
// Postgres or in git. The files of checkouts were not, so they are put back from there.

import { cpSync, existsSync, rmSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { and, sql } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { projects } from '../../core/projects/tables.ts';
import { findUnended, isForJob } from '../../core/runs/queue.ts';
import { readIfFile } from '../../lib/read-if-file.ts';
import { messageOf } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { listCheckpoints } from '../../system/git/checkpoints/checkpoints.ts';
import { asWorktree, gitIn } from '../../system/git/checkpoints/snapshot.ts';
import { restoreBranch } from '../../system/git/commit.ts';
import { learnSecretsOfCopies } from '../../system/git/copied-secrets.ts';
import {
  clearGitFolder,
  clearWorktreeRecords,
  findDamaged,
  fromBeforeBoot,
  isLeftEmpty,
  writeFrom,
} from '../../system/git/damage.ts';
import { changedFiles } from '../../system/git/diff.ts';
import { copiesIn } from '../../system/git/own-changes.ts';
import { branchTip, isAncestor, resolveCommit } from '../../system/git/repository.ts';
import { git, splitNul } from '../../system/git/run.ts';
import {
  checkoutsOfBranch,
  commonFolder,
  findPrivateFolder,
  isReady,
  isWorktreeOf,
  READY,
} from '../../system/git/worktree.ts';
import { replaceFile, saveFile } from '../../system/home/durable.ts';
import { isInside } from '../../system/home/inside.ts';
import { type Home, resolveLinks } from '../../system/home/paths.ts';
import { forgetView } from '../../system/sandbox/git/view.ts';
import { hasBranch, selectJobs } from '../../work/jobs/find.ts';
import { partsOf, prefixOf, spansRepositories } from '../../work/jobs/parts.ts';
import { type Site, siteOf } from '../../work/jobs/site.ts';
import { jobs } from '../../work/jobs/tables.ts';
import { checkoutOf, hasAgent, ownerOf } from '../../work/jobs/types.ts';
import { addWarning } from '../../work/jobs/write.ts';
import { copiedBy } from '../../work/starting/beginning.ts';
import { historyFolder } from '../../work/workspaces/folder-history.ts';
import { namesIn } from '../../work/workspaces/folder-names.ts';

/** git keeps times to the second, and writes a ref's log before the files. */
const CLOCK_SLACK_MS = 2000;

/** Runs before anything else is done to a job. */
export async function repairAfterBoot(context: Context): Promise<void> {
  const { home, store, log } = context;
  if (existsSync(home.booted) && !fromBeforeBoot(home.booted)) return;
  const carefully = async (what: string, task: () => unknown) => {
    try {
      await task();
    } catch (error) {
      log.warn({ what, error: messageOf(error) }, 'cannot look for damage from a power cut');
    }
  };
  const open = (await selectJobs(store.db, and(hasBranch, sql`${jobs.cleanup} is distinct from 'removed'`))).filter(
    hasAgent,
  );
  const parts = open.flatMap(partsOf);
  const ready = namesIn(home.ready);
  for (const { id, path, inPlace } of await store.db.select().from(projects)) {
    const own = parts.filter(({ projectId }) => projectId === id);
    const isOurs = (record: string) =>
      ['check-', ...ready, ...own.map((job) => job.id)].some((start) => basename(record).startsWith(start)) ||
      (own.some(spansRepositories) && isOfSpanningJob(home, record));
    await carefully(path, () => {
      clearGitFolder(historyFolder(home, id));
      if (inPlace || own.length + ready.length === 0) return;
      clearGitFolder(commonFolder(path));
      clearWorktreeRecords(commonFolder(path), isOurs);
    });
  }
  // So no check folder is used again as it is.
  for (const name of namesIn(home.checks)) rmSync(join(home.checks, name, 'set-up'), { force: true });
  for (const job of parts) {
    await carefully(job.id, async () => {
      // No command is answered until this is done, so it waits for no login shell.
      const site = await siteOf(context, job, context.environments.plain);
      const mended = await repairWorktree(site, (await findUnended(store.db, isForJob(ownerOf(job)))).length > 0);
      if (job.state === 'merging' && job.landing)
        await repairCheckout(site, job.checks.together ?? { from: `${job.landing}^`, to: job.landing });
      if (mended.length === 0) return;
      const text = `The machine stopped before these files were on disk. They were put back: ${shorten(mended.map((path) => prefixOf(job) + path).join(', '), 2000)}`;
      await store.transact(async (tx) => addWarning(tx, job.id, text));
    });
  }
  replaceFile(home.booted, '');
}

/** The folder that git's record of a worktree names, unless the cut has emptied that. */
function folderOfRecord(record: string): string | undefined {
  const link = readIfFile(join(record, 'gitdir'))?.toString().trim();
  return link ? resolve(record, link, '..') : undefined;
}

/** Such a job's worktrees are named after their repositories, so a record's name does not tell. */
function isOfSpanningJob(home: Home, record: string): boolean {
  const folder = folderOfRecord(record);
  // With no index, nobody has worked there yet.
  if (!folder) return !existsSync(join(record, 'index'));
  return isInside(folder, home.worktrees) || isInside(folder, home.checks);
}

async function repairWorktree({ job, repo, workplace }: Site, wasAtWork: boolean): Promise<string[]> {
  // git writes this anew when the repository has moved.
  const link = join(workplace.path, '.git');
  if (isLeftEmpty(link)) {
    const folder = join(commonFolder(repo.path), 'worktrees');
    const isIts = (name: string) =>
      spansRepositories(job)
        ? folderOfRecord(join(folder, name)) === resolveLinks(workplace.path)
        : name === basename(workplace.path);
    const name = namesIn(folder).find(isIts);
    if (name) saveFile(link, `gitdir: ${join(folder, name)}\n`);
  }
  if (!isReady(workplace.path) || !isWorktreeOf(repo, workplace.path)) return [];
  const worktree = asWorktree(workplace);
  forgetView(worktree.gitFolder);
  await restoreBranch(workplace);
  const [head, checkpoints] = await Promise.all([
    git(workplace, ['rev-parse', 'HEAD']),
    listCheckpoints(gitIn(repo), job.id),
  ]);
  const last = checkpoints.at(-1);
  const tree = last?.parents[0] === head ? last.tree : head;
  // With no run at work, a file that was written after muxcrew last saved or wrote there is the person's doing.
  const timeOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const madeAt = timeOf(join(worktree.gitFolder, READY));
  const savedAt = Math.max(madeAt, Date.parse(last?.at ?? '') || 0, timeOf(join(worktree.gitFolder, 'logs', 'HEAD')));
  const isFrom = (time: number) => (path: string) => timeOf(join(workplace.path, path)) <= time + CLOCK_SLACK_MS;
  const damaged = (await findDamaged(workplace, tree)).filter(isFrom(wasAtWork ? Date.now() : savedAt));
  await writeFrom(workplace, worktree.gitFolder, tree, damaged);
  const isLost = (path: string) =>
    isLeftEmpty(join(workplace.path, path)) && statSync(join(repo.path, path), { throwIfNoEntry: false })?.size;
  const copies = copiesIn(worktree).filter(isLost).filter(isFrom(madeAt));
  for (const path of copies) cpSync(join(repo.path, path), join(workplace.path, path));
  // A reboot has emptied the memory in which they were known.
  learnSecretsOfCopies(repo.path, copiesIn(worktree));
  // The set-up's files are likely to have gone the same way.
  if (damaged.length > 0) rmSync(join(worktree.gitFolder, 'muxcrew-setup'), { force: true });
  return [...damaged, ...copies];
}

/** The cut came while the person's checkout was fast-forwarded. git writes the files first, and moves the branch last. */
async function repairCheckout({ job, repo }: Site, { from, to: landing }: { from: string; to: string }): Promise<void> {
  const [path] = await checkoutsOfBranch(repo, checkoutOf(job).base);
  const tip = await branchTip(repo, checkoutOf(job).base);
  if (!path || !tip) return;
  const checkout = { ...repo, path };
  const gitFolder = findPrivateFolder(path) ?? commonFolder(path);
  clearGitFolder(gitFolder);
  const paths = (await changedFiles(repo, from, landing)).map((file) => file.path);
  const damaged = await findDamaged(checkout, landing, paths);
  if (await isAncestor(repo, landing, tip)) return writeFrom(checkout, gitFolder, tip, damaged);
  if (tip !== (await resolveCommit(repo, from))) return;

  // What is missing, or is already as the landing has it, goes back. Any other content is the person's.
  const listed = async (tree: string) =>
    new Set(splitNul(await git(repo, ['ls-tree', '-r', '-z', '--name-only', tree])));
  const [before, after] = await Promise.all([listed(tip), listed(landing)]);
  const begun = [...damaged];
  for (const one of paths.filter((name) => !damaged.includes(name))) {
    const isLanded = async () =>
      after.has(one) &&
      (await git(checkout, ['hash-object', '--', one])) === (await git(repo, ['rev-parse', `${landing}:${one}`]));
    if (!existsSync(join(path, one)) || (fromBeforeBoot(join(path, one)) && (await isLanded()))) begun.push(one);
  }
  if (begun.length === 0) return;
  for (const one of begun) rmSync(join(path, one), { force: true });
  // What the job had a copy of goes back to the person's uncommitted content.
  const copy = copiedBy(job);
  const copied = new Set(copy && (await changedFiles(repo, copy.commit, copy.files)).map((file) => file.path));
  const inCopy = copy ? await listed(copy.files) : before;
  await writeFrom(
    checkout,
    gitFolder,
    tip,
    begun.filter((one) => before.has(one) && !copied.has(one)),
  );
  await writeFrom(
    checkout,
    gitFolder,
    copy?.files ?? tip,
    begun.filter((one) => inCopy.has(one) && copied.has(one)),
  );
  await git(checkout, ['--literal-pathspecs', 'reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul'], {
    input: begun.join('\0'),
  });
}
