import { and, eq, isNull } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { startReconciler } from '../../core/reconciler.ts';
import type { ShellTask } from '../../core/runs/protocol.ts';
import { findUnended, isForJob } from '../../core/runs/queue.ts';
import { messageOf } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import { filesWithMarkers } from '../../system/git/conflicts.ts';
import { changedFiles, sizeOf } from '../../system/git/diff.ts';
import { applyChange, type Change } from '../../system/git/fork.ts';
import { hasHooks } from '../../system/git/hooks.ts';
import { isAncestor, treeOf } from '../../system/git/repository.ts';
import { findPrivateFolder } from '../../system/git/worktree.ts';
import { MESSAGE_REQUEST } from '../conversations/commit-and-pull-texts.ts';
import { describeFailure } from '../conversations/end-work.ts';
import { FRESH_CHECKOUT, fixRequest } from '../conversations/prompts.ts';
import { startWork } from '../conversations/start-work.ts';
import { handInWords } from '../github/findings.ts';
import { isOwnStep } from '../history/steps.ts';
import { fetchIgnoredOf } from '../hosts/copies.ts';
import { getTask, idsOfJobs } from '../jobs/find.ts';
import { describePartialLanding, prefixOf, repositoryOf, spansRepositories } from '../jobs/parts.ts';
import { siteOf, sitesOf, type TaskSite } from '../jobs/site.ts';
import { errorStatus } from '../jobs/status.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { type JobChange, moveJob, unlessMoved, updateJob } from '../jobs/write.ts';
import { waitsForTrust } from '../starting/no-agent.ts';
import { baseTip, forkOf } from '../workspaces/base.ts';
import { moveOntoBase } from '../workspaces/bring-base.ts';
import { checkpointsInPlace, saveAfterTakeover } from '../workspaces/folder-history.ts';
import { unsavedFiles } from '../workspaces/kept-files.ts';
import { setupDue } from '../workspaces/run-spec.ts';
import { hooksOf } from '../workspaces/sandbox.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';
import type { Offer } from './card.ts';
import { checkResult, checkTask, type Failure, isRed, resultOf } from './check.ts';
import { commitWork } from './commit-work.ts';
import { contentOf, type SiteTree } from './content.ts';
import type { Objection } from './find-work.ts';
import { finishLanding } from './move-bases.ts';
import { offerForReview } from './offer.ts';
import { askAboutRedBase, howToChangeCheck, resultOnBase } from './red-base.ts';
import { goesToAgent, mayAskForMessage, sendBack } from './send-back.ts';
import { finishUnchanged, needsReply } from './unchanged.ts';

/** Takes each job whose agent has finished through commit and check, to review. */
export function startHandIn(context: AgentContext): Stoppable {
  const { db } = context.store;
  const isDue = and(eq(jobs.state, 'checking'), isNull(jobs.runId));
  return startReconciler(context, {
    name: 'hand-in',
    wakesOn: ['checking'],
    findDue: () => idsOfJobs(db, isDue),
    async advance(jobId) {
      const job = await getTask(db, jobId);
      if (job.state !== 'checking' || (await findUnended(db, isForJob(jobId))).length > 0) return;
      try {
        const site = await siteOf(context, job);
        await (site.project.inPlace ? handInPlace(context, site) : handIn(context, site));
      } catch (error) {
        if (isDatabaseOutage(error)) throw error;
        await unlessMoved(context, job, (tx) =>
          moveJob(tx, job, 'failed', { status: errorStatus(messageOf(error)), retryFrom: 'check' }),
        );
      }
    },
  });
}

async function handIn(context: AgentContext, own: TaskSite): Promise<unknown> {
  if (await waitsForTrust(context, own.job)) return;
  if (own.job.pull?.continued && !own.job.commit && (await handInWords(context, own))) return;
  const offers: Offer[] = [];
  for (const site of await sitesOf(context, own)) {
    const change = await changeOf(context, site);
    if (!change) return;
    offers.push({ site, ...change, files: await changedFiles(site.repo, change.from, change.commit), check: null });
  }
  const files = offers.flatMap((offer) => offer.files);
  if (files.length === 0) return endUnchanged(context, own);
  for (const { site } of offers) {
    // The same commit of the base throughout, or a busy base would have the job checked for ever.
    const base = site.job.checks.base ?? (await baseTip(site));
    if (!(await store(context, site, { diffSize: sizeOf(files), checks: { ...site.job.checks, base } }))) return;
  }
  if (!offers.some(({ site }) => checkTask(site))) return offerForReview(context, offers);

  const trees = await asTheyWouldLand(offers);
  // A repository that the job has not changed is checked too, since it may depend on one that it has.
  for (const [index, offer] of offers.entries()) {
    const [tree, task] = [trees[index] as SiteTree, checkTask(offer.site)];
    if (!task) continue;
    const exit = await resultOf(context, offer.site, { purpose: 'check', task, content: contentOf(tree, trees) });
    if (!exit) return;
    offer.check = checkResult(task, exit);
    if (!isRed(exit)) continue;

    const { job } = offer.site;
    const alone = job.onRedBase === 'fix' ? undefined : await resultOnBase(context, task, tree, trees);
    if (!alone && job.onRedBase !== 'fix') return;
    if (alone && isRed(alone) && job.onRedBase === 'waive') continue;
    // The agent must have the files that were checked.
    for (const [at, one] of goesToAgent(job) ? offers.entries() : [])
      await moveOntoBase(context, one.site, one, (trees[at] as SiteTree).base);
    if (!alone || !isRed(alone)) return sendCheckBack(context, offer.site, task, exit);
    return unlessMoved(context, job, (tx, now) => askAboutRedBase(tx, now, task, tree.base, [exit, alone]));
  }
  return offerForReview(context, offers);
}

/** Each change on its base's last commit. If any conflicts, the job's own commits are all that fit together. */
async function asTheyWouldLand(offers: Offer[]): Promise<SiteTree[]> {
  const own = async ({ site, from, commit }: Offer) => ({ site, tree: await treeOf(site.repo, commit), base: from });
  const merged = await Promise.all(
    offers.map(async (offer) => {
      const { job, repo, settings } = offer.site;
      const base = job.checks.base ?? '';
      const { tree, conflicts } = await applyChange(repo, offer, base);
      // A pull request's branch may have more of the base than the person has pulled.
      const isAhead = (job.pull || settings.pull_requests) && (await isAncestor(repo, base, offer.from));
      // A red check would have the base merged in, and somebody else's pull request must not get that unasked.
      if (job.pull?.continued) return own(offer);
      return conflicts.length > 0 ? undefined : isAhead ? own(offer) : { site: offer.site, tree, base };
    }),
  );
  return merged.every((one) => one !== undefined) ? merged : Promise.all(offers.map(own));
}

/** Commits the work in one repository, and stores its commit if there is one. Undefined if the job has to go elsewhere first. */
async function changeOf(context: AgentContext, site: TaskSite): Promise<Change | undefined> {
  if (site.job.commit) return { from: await forkOf(site, site.job.commit), commit: site.job.commit };
  const { job, repo, workplace } = site;
  // It had no change when the checks began. What has been edited since is left out, as in a repository that had one.
  if (job.checks.base && spansRepositories(job))
    return forkOf(site, checkoutOf(job).branch).then((from) => ({ from, commit: from }));
  await ensureWorktree(context, site);
  // The hooks need the project's packages. If the set-up fails, the check will tell whose fault that is.
  const setup = setupDue(site, workplace.path);
  const needsSetup = setup && hasHooks(await hooksOf(site, workplace));
  if (needsSetup && !(await resultOf(context, site, { purpose: 'check', task: setup }))) return undefined;

  const done = await commitWork(context, site, await mayAskForMessage(context, job));
  if ('objection' in done) await sendObjectionBack(context, site, done);
  else if ('fallback' in done) {
    const change: JobChange = { message: done.fallback, status: { kind: 'writing-message' } };
    await unlessMoved(context, job, (tx, now) =>
      startWork(tx, now, { ...change, unsaid: [...now.unsaid, MESSAGE_REQUEST] }),
    );
  } else if ('lacks' in done) return { from: done.from, commit: done.from };
  else {
    const { commit, message } = done;
    const from = await forkOf(site, commit);
    const there = findPrivateFolder(workplace.path) ? workplace : repo;
    const marked = await filesWithMarkers(there, from, commit);
    if (marked.length === 0) return (await store(context, site, { commit, message })) ? { from, commit } : undefined;
    const output = `They are in ${marked.join(', ')}. A file that is meant to have such lines needs the attribute conflict-marker-size.`;
    await sendObjectionBack(context, site, { objection: 'Conflict markers are left', output });
  }
  return undefined;
}

/** False if the job has moved meanwhile. */
async function store(context: Context, site: TaskSite, change: JobChange): Promise<boolean> {
  const stored = await unlessMoved(context, site.job, (tx, now) => updateJob(tx, now, change));
  if (stored) site.job = stored;
  return stored !== undefined;
}

const placeOf = (part: Task) => (spansRepositories(part) ? `, in ${repositoryOf(part)}` : '');

function sendObjectionBack(context: Context, { job }: TaskSite, { output, isAboutMessage, ...said }: Objection) {
  const objection = said.objection + placeOf(job);
  const request = fixRequest(objection, output);
  const fault = {
    what: 'the commit',
    reason: `${objection}; the work is kept in the worktree:\n${output}`,
    request: isAboutMessage ? `${request}\n\n${MESSAGE_REQUEST}` : request,
  };
  // A message that the hook refuses gives way to any other, such as that of an amended commit.
  const change = isAboutMessage && job.message ? { message: { text: job.title, by: 'title' as const } } : {};
  return unlessMoved(context, job, (tx, now) => sendBack(tx, now, fault, change));
}

function sendCheckBack(
  context: Context,
  { job, project, settings }: TaskSite,
  task: ShellTask,
  exit: Failure & { outcome: 'failed' },
) {
  const command = exit.cause === 'setup' ? settings.setup : task.command;
  const what = [`${exit.message}${placeOf(job)} (${command})`, ...(project.inPlace ? [] : [FRESH_CHECKOUT])].join('. ');
  const fault = {
    what: 'the check',
    reason: describeFailure({ ...exit, message: exit.message + placeOf(job) }),
    request: fixRequest(what, exit.output ?? ''),
    advice: `If the check itself is wrong: ${howToChangeCheck(job)}`,
  };
  return unlessMoved(context, job, (tx, now) => sendBack(tx, now, fault, { check: checkResult(task, exit) }));
}

/** Ignored files may be the very result that was asked for, so they stay where the agent has said that they are. */
async function endUnchanged(context: Context, site: TaskSite): Promise<unknown> {
  const { job } = site;
  const hasPartlyLanded = describePartialLanding(job) !== undefined;
  // An undo or a drop of the rest must not end the job, or it could not be taken back.
  if (hasPartlyLanded && job.statusKind !== 'put-back') return unlessMoved(context, job, finishLanding);
  if (hasPartlyLanded || (job.needsReview && (job.sessionId || job.crew)))
    return unlessMoved(context, job, (tx, now) =>
      moveJob(tx, now, 'waiting', {
        commit: null,
        diffSize: null,
        status: { kind: 'interrupted', news: 'none of its changes is left', isEmpty: true },
      }),
    );
  const lists = (await sitesOf(context, site)).map(async (one) => {
    await fetchIgnoredOf(context, one);
    return (await unsavedFiles(context, one)).map((path) => prefixOf(one.job) + path);
  });
  const ignored = (await Promise.all(lists)).flat();
  const kept =
    ignored.length > 0
      ? `Its worktree is kept for its ignored files (${shorten(ignored.join(', '), 200)}). To remove it: muxcrew discard ${job.id}`
      : '';
  return unlessMoved(context, job, (tx, now) =>
    needsReply(now)
      ? moveJob(tx, now, 'waiting', { status: { kind: 'asks-reply', kept }, diffSize: null })
      : finishUnchanged(tx, now, kept),
  );
}

async function handInPlace(context: Context, site: TaskSite): Promise<unknown> {
  await saveAfterTakeover(context, site);
  if (needsReply(site.job) && !(await checkpointsInPlace(context, site)).some(isOwnStep))
    return unlessMoved(context, site.job, (tx, job) => moveJob(tx, job, 'waiting', { status: { kind: 'asks-reply' } }));
  const task = checkTask(site);
  const exit = task && (await resultOf(context, site, { purpose: 'check', task }));
  if (task && !exit) return;
  if (task && exit && isRed(exit)) return sendCheckBack(context, site, task, exit);
  const check = task && exit ? checkResult(task, exit) : null;
  return unlessMoved(context, site.job, (tx, job) =>
    moveJob(tx, job, 'done', { check, status: { kind: 'edited-in-place', isChecked: Boolean(task) }, cleanup: 'due' }),
  );
}
