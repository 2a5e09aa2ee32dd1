import { and, eq, gte, ne } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Stoppable } from '../../core/context.ts';
import { getProject } from '../../core/projects/find.ts';
import { startReconciler } from '../../core/reconciler.ts';
import { readAgents } from '../../knowledge/agents/agents.ts';
import { findIn } from '../../knowledge/agents/library.ts';
import { digestOf } from '../../lib/digest.ts';
import { mentionsIn } from '../../lib/markdown/mentions.ts';
import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { commentsOf, getAgentJob } from '../../work/jobs/find.ts';
import { type Comment, comments, jobs } from '../../work/jobs/tables.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { fileJob } from '../../work/tasks/create-with-defaults.ts';
import { postNotice } from './post.ts';
import { describeUnknown } from './unknown-mentions.ts';

/** For each comment of the person's, counting those that agents set off among themselves. */
const MOST_ANSWERS = 6;

/** The key to the environment of the shell that last commented on a job. */
export const commenterOn = (jobId: string) => `comments ${jobId}`;

/** Takes up the mentions in agents' replies, and any that a crash left unanswered. */
export function startMentions(context: AgentContext): Stoppable {
  const { db } = context.store;
  return startReconciler(context, {
    name: 'mentions',
    wakesOn: [],
    findDue: async () =>
      (await db.selectDistinct({ id: comments.jobId }).from(comments).where(eq(comments.isDue, true))).map(
        ({ id }) => id,
      ),
    advance: (jobId) => answerMentions(context, jobId),
  });
}

/** Starts a thread for each agent that a job's new comments mention. It can be repeated. */
export function answerMentions(context: AgentContext, jobId: string): Promise<void> {
  const { store } = context;
  return context.inWorktree(`mentions ${jobId}`, async () => {
    const [job, all] = await Promise.all([getAgentJob(store.db, jobId), commentsOf(store.db, jobId)]);
    for (const comment of all.filter(({ isDue }) => isDue)) {
      const since = all.findLast(({ by, createdAt }) => by === 'person' && createdAt <= comment.createdAt) ?? comment;
      const faults = await startMentionedAgents(context, job, comment, since.createdAt);
      await store.transact(async (tx) => {
        await tx.db.update(comments).set({ isDue: false }).where(eq(comments.id, comment.id));
        if (faults.length > 0) await postNotice(tx, jobId, faults.join('\n'));
        // The job now has agents that are replying.
        else tx.emit({ jobId }, { type: 'job.edited' });
      });
    }
  });
}

/** Gives the reasons for those that were not started. */
async function startMentionedAgents(
  context: AgentContext,
  job: AgentJob,
  comment: Comment,
  since: Date,
): Promise<string[]> {
  const { db } = context.store;
  const project = await getProject(db, job.projectId);
  const known = await readAgents(context, project.path);
  const agentCalled = (name: string) => findIn(known, name) ?? known.faults.find((fault) => fault.name === name);
  const mentions = mentionsIn(comment.text);
  const named = mentions.flatMap((name) => agentCalled(name) ?? []);
  const others = comment.by === 'person' ? mentions.filter((name) => !agentCalled(name)) : [];
  const faults = await describeUnknown(context, { job, folder: project.path, agents: known.items }, others);
  for (const { name, engine } of new Set(named.map((one) => one as { name: string; engine?: string }))) {
    if (comment.by === 'agent' && name === comment.author) continue;
    const id = `m${digestOf([comment.id, name]).slice(0, 7)}`;
    try {
      const started = await db.$count(
        jobs,
        and(eq(jobs.parentId, job.id), gte(jobs.createdAt, since), ne(jobs.id, id)),
      );
      if (started >= MOST_ANSWERS)
        throw new Refusal(
          'conflict',
          `${MOST_ANSWERS} agents were started since your last comment. Mention it yourself to go on.`,
        );
      const wishes = {
        // An agent's words are reference for another, and only the person's are a request.
        brief:
          comment.by === 'person'
            ? comment.text
            : `The agent ${comment.author} mentioned you in a comment. Answer that.`,
        title: shorten(`@${name} on: ${job.title}`, 100),
        agent: name,
        engine: engine ?? job.engine,
        env: context.environments.given(commenterOn(job.id)),
      };
      const origin = comment.by === 'person' ? 'person' : 'agent';
      await fileJob(context, project, wishes, { id, kind: 'mention', parentId: job.id, origin });
      const thread = await getAgentJob(db, id);
      if (thread.state === 'failed' && thread.version === 1) faults.push(`${name} could not start: ${thread.reason}`);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      faults.push(`${name} could not start: ${error.message}`);
    }
  }
  return faults;
}
