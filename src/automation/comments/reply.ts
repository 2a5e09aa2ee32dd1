import { existsSync } from 'node:fs';
import { aboutRepositories } from '../../work/conversations/prompts.ts';
import { diffOfJob } from '../../work/jobs/diff.ts';
import { briefOf, commentsOf, getAgentJob } from '../../work/jobs/find.ts';
import { spansRepositories } from '../../work/jobs/parts.ts';
import { siteOf } from '../../work/jobs/site.ts';
import { worktreeOf } from '../../work/jobs/types.ts';
import { referToComments } from '../../work/tasks/references.ts';
import { READ_ONLY, type ThreadRole } from '../threads/purpose.ts';
import { postComment, postNotice } from './post.ts';

const INSTRUCTIONS = [
  `You were mentioned in the comments on a job of a coding agent. You are in that job's files. ${READ_ONLY}`,
  'Your last message is posted there as your reply, so keep it short and cite files as `path:LINE`. Writing @name starts another agent: do so only if you need its answer.',
].join('\n');

/** An agent that reads a job's code, and answers in its comments. */
export const mention: ThreadRole = {
  async part(context, site) {
    const { db } = context.store;
    const job = await getAgentJob(db, site.job.parentId ?? '');
    const path = worktreeOf(job);
    const [brief, comments, diff] = await Promise.all([
      briefOf(db, job.id),
      commentsOf(db, job.id),
      path ? diffOfJob(context, job) : undefined,
    ]);
    if (path && !job.cleanup && existsSync(path)) {
      site.workplace = { ...site.workplace, path };
      if (spansRepositories(job)) site.others = (await siteOf(context, job, site.repo.env)).others;
    }
    const about = [
      `Title: ${job.title}`,
      `State: ${job.state}`,
      job.summary && `Its agent says: ${job.summary}`,
      `Brief: ${brief}`,
    ];
    return {
      instructions: [INSTRUCTIONS, ...aboutRepositories(site, false)].join('\n'),
      references: [
        { kind: 'job', name: 'the job', text: about.filter(Boolean).join('\n') },
        ...(diff?.patch ? [{ kind: 'diff', name: 'its diff', text: diff.patch }] : []),
        ...referToComments(comments),
      ],
    };
  },

  async onConcluded(tx, { id, parentId, agent, state, summary, reason }) {
    const [jobId, author] = [parentId ?? '', agent ?? ''];
    if (state === 'done' && summary?.trim()) await postComment(tx, { jobId, author, by: 'agent', text: summary });
    else await postNotice(tx, jobId, `${author} gave no answer${reason ? `: ${reason}` : ''}\nSee: muxcrew log ${id}`);
  },
};
