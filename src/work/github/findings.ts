// An agent that reviews a pull request gives its findings in its last words. They become line comments for the person.
import type { Context } from '../../core/context.ts';
import { newId } from '../../lib/ids.ts';
import { shorten } from '../../lib/text/clip.ts';
import { rangeOfJob } from '../jobs/diff.ts';
import { sitesOf, type TaskSite } from '../jobs/site.ts';
import { lineComments } from '../jobs/tables.ts';
import { moveJob, unlessMoved, updateJob } from '../jobs/write.ts';
import { finishUnchanged, isChangedIn, needsReply } from '../merge/unchanged.ts';
import { LONGEST_COMMENT, linesOf, MOST_COMMENTS } from '../review/lines.ts';
import { reviewOf } from '../review/send.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';
import { openStatus } from './pulls.ts';

const FINDING =
  /<finding path="(?:\.\/)?([^"\n\0]{1,4096})" line="(\d{1,8})(?:-\d+)?"( removed)?>((?:(?!<finding )[\s\S])*?)<\/finding>/g;

/** The first step in the hand-in of a job that continues a pull request. Returns whether it is also the last. */
export async function handInWords(context: Context, site: TaskSite): Promise<boolean> {
  await ensureWorktree(context, site);
  if (!(await takeFindings(context, site))) return true;
  const sites = await sitesOf(context, site);
  if ((await Promise.all(sites.map(isChangedIn))).some(Boolean)) return false;
  await unlessMoved(context, site.job, async (tx, now) => {
    const findings = (await reviewOf(tx.db, now.id)).length;
    if (findings > 0 || needsReply(now))
      return moveJob(tx, now, 'waiting', { status: { kind: 'asks-reply', findings }, commit: null, diffSize: null });
    return now.reviewed ? moveJob(tx, now, 'review', { status: openStatus(now) }) : finishUnchanged(tx, now);
  });
  return true;
}

/** One that names no line of a file, or is over the limit, stays in the summary. False if the job has moved. */
async function takeFindings(context: Context, site: TaskSite): Promise<boolean> {
  const { job, repo, store } = site;
  let summary = job.summary ?? '';
  const found = [...summary.matchAll(FINDING)];
  if (found.length === 0) return true;
  const [range, earlier] = await Promise.all([rangeOfJob(site), reviewOf(store.db, job.id)]);
  const rows: (typeof lineComments.$inferInsert)[] = [];
  for (const [whole, path = '', number, removed, words = ''] of found.slice(0, MOST_COMMENTS - earlier.length)) {
    const [line, isOld, text] = [Number(number), Boolean(removed), shorten(words.trim(), LONGEST_COMMENT)];
    const code = (await linesOf(repo, range?.[isOld ? 0 : 1], path).catch(() => undefined))?.[line - 1];
    if (code === undefined || !text) continue;
    summary = summary.replace(whole, '');
    if (![...earlier, ...rows].some((one) => one.path === path && one.line === line && one.text === text))
      rows.push({ id: newId(), jobId: job.id, path, line, isOld, code, text });
  }
  const stored = await unlessMoved(context, job, async (tx, now) => {
    if (rows.length > 0) await tx.db.insert(lineComments).values(rows);
    tx.emit({ jobId: job.id }, { type: 'review.changed' });
    return updateJob(tx, now, { summary: summary.replace(/\n{3,}/g, '\n\n').trim() });
  });
  if (stored) site.job = stored;
  return stored !== undefined;
}
