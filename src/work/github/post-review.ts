import { inArray } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { type PatchedFile, readPatch } from '../../lib/patch/read.ts';
import { Refusal } from '../../lib/refusal.ts';
import { maskSecrets } from '../../lib/secrets/find.ts';
import { plural } from '../../lib/text/quantities.ts';
import { git } from '../../system/git/run.ts';
import { getTask } from '../jobs/find.ts';
import { loadTaskSite, sitesOf, type TaskSite } from '../jobs/site.ts';
import { lineComments } from '../jobs/tables.ts';
import { moveJob, noteOnJob, unlessMoved, updateJob } from '../jobs/write.ts';
import { isChangedIn } from '../merge/unchanged.ts';
import { asCode, linesOf } from '../review/lines.ts';
import { reviewOf } from '../review/send.ts';
import type { Pull } from '../tasks/tables.ts';
import { fetchAll, fetchOne } from './gh.ts';
import { markSeen, routeOf } from './pulls.ts';
import { postedMark } from './remarks.ts';

/** GitHub's own limit is 65,536. */
const LONGEST_BODY = 60_000;
const DIFF = ['diff-tree', '-r', '-p', '-M', '--unified=3', '--no-ext-diff', '--no-textconv'];

type Comment = Awaited<ReturnType<typeof reviewOf>>[number];

interface Review {
  id: number;
  html_url: string;
  body: string | null;
}

interface Posting {
  /** On the change as a whole. */
  summary?: string;
  /** The ids of the comments that the person saw. */
  shown?: string[];
}

/** Posts a job's line comments on the pull request that it continues, as one review that neither approves nor rejects. */
export function postReview(context: Context, id: string, { summary, shown }: Posting): Promise<void> {
  return context.inWorktree(`pull ${id}`, async () => {
    const site = await loadTaskSite(context, id);
    const { job, repo } = site;
    const { pull } = job;
    if (!pull?.continued)
      throw new Refusal(
        'conflict',
        `Job ${id} continues no pull request. To give its agent the comments: muxcrew review send ${id}`,
      );
    const all = await reviewOf(context.store.db, id);
    if (shown && all.some((one) => !shown.includes(one.id)))
      throw new Refusal('conflict', 'The review has new comments, so nothing was posted. Read them, and post again.');
    // The code of the job's other repositories is not for this one's readers.
    const own = all.filter(({ path }) => !path.startsWith('../'));
    if (own.length === 0)
      throw new Refusal(
        'missing',
        `Job ${id} has no line comments to post. Add one: muxcrew review add ${id} FILE:LINE TEXT`,
      );

    // GitHub may have taken an earlier try whose answer was lost. A review's body names its comments for that.
    const route = `${routeOf(pull)}/reviews`;
    const holds = (review: Review, comment: Comment) => review.body?.includes(` ${id}/${comment.id} `);
    const reviews = (await fetchAll<Review>(repo, route)).filter((review) => own.some((one) => holds(review, one)));
    const fresh = own.filter((one) => !reviews.some((review) => holds(review, one)));
    if (fresh.length > 0) reviews.push(await fetchOne<Review>(repo, route, await compose(site, pull, fresh, summary)));

    const url = reviews.at(-1)?.html_url ?? pull.url;
    await context.store.transact(async (tx) => {
      await tx.db.delete(lineComments).where(
        inArray(
          lineComments.id,
          own.map((one) => one.id),
        ),
      );
      const now = await getTask(tx.db, id);
      await updateJob(
        tx,
        now,
        markSeen(
          now,
          reviews.map((review) => postedMark(review.id)),
        ),
      );
      noteOnJob(tx, id, `A review of ${plural(own.length, 'comment')} was posted: ${url}`);
      tx.emit({ jobId: id }, { type: 'review.changed' });
    });
    const isOnlyReview = job.statusKind === 'asks-reply' && !job.reviewed && own.length === all.length;
    if (isOnlyReview && !(await Promise.all((await sitesOf(context, site)).map(isChangedIn))).some(Boolean))
      await unlessMoved(context, job, (tx, now) =>
        moveJob(tx, now, 'done', { status: { kind: 'review-posted', url }, cleanup: 'due' }),
      );
  });
}

/** GitHub refuses a whole review for one comment outside the pull request's diff, so those go in its body. */
async function compose({ job, repo }: TaskSite, pull: Pull, all: Comment[], summary = '') {
  const files = readPatch(`${await git(repo, [...DIFF, pull.from, pull.pushed])}\n`);
  const [comments, elsewhere] = [[] as object[], [] as string[]];
  for (const comment of all) {
    const lines = await linesOf(repo, comment.isOld ? pull.from : pull.pushed, comment.path);
    const place = placeInDiff(files, comment, lines?.[comment.line - 1] !== comment.code);
    if (place) comments.push({ ...place, body: await maskSecrets(comment.text) });
    else elsewhere.push(`\`${comment.path}:${comment.line}\`: ${comment.text}`);
  }
  const text = await maskSecrets([summary, ...elsewhere].filter(Boolean).join('\n\n'));
  if (text.length > LONGEST_BODY)
    throw new Refusal(
      'invalid',
      `The comments outside the pull request's diff are over the limit of ${LONGEST_BODY} characters together. Shorten or delete some.`,
    );
  const mark = `<!-- muxcrew: ${all.map(({ id }) => `${job.id}/${id}`).join(' ')} -->`;
  return { commit_id: pull.pushed, event: 'COMMENT', body: `${text}\n\n${mark}`.trimStart(), comments };
}

/** A line that the job has moved is known by its text. */
function placeInDiff(files: PatchedFile[], { path, line, isOld, code }: Comment, isMoved: boolean) {
  const file = files.find((one) => (isOld ? one.oldName : one.name) === path);
  const alike = (file?.hunks ?? [])
    .flatMap(({ lines }) => lines)
    .filter((one) => (isOld ? one.oldNumber : one.number) && asCode(one.text) === code);
  const found =
    alike.find((one) => (isOld ? one.oldNumber : one.number) === line) ??
    (isMoved && alike.length === 1 ? alike[0] : undefined);
  return (
    file && found && { path: file.name, line: found.number ?? found.oldNumber, side: found.number ? 'RIGHT' : 'LEFT' }
  );
}
