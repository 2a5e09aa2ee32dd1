import { eq } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Section } from '../../core/decisions/sections.ts';
import { requireAgent } from '../../knowledge/agents/agents.ts';
import { LONGEST_PIECE } from '../../knowledge/agents/quote-outside-text.ts';
import { digestOf } from '../../lib/digest.ts';
import { Refusal } from '../../lib/refusal.ts';
import { shorten, shortenByWords } from '../../lib/text/clip.ts';
import { isApproval } from '../../lib/text/verdicts.ts';
import { patchBetween } from '../../system/git/diff.ts';
import type { Change } from '../../system/git/fork.ts';
import { getAgentJob, selectJobs } from '../jobs/find.ts';
import { prefixOf } from '../jobs/parts.ts';
import type { TaskSite } from '../jobs/site.ts';
import { ENDED_STATES } from '../jobs/states.ts';
import { jobs } from '../jobs/tables.ts';
import { fileJob } from '../tasks/create-with-defaults.ts';

const REQUEST =
  'Review this job before it is merged: does its diff do what its brief asks, correctly and safely? Make the first line of your reply either APPROVE or REQUEST CHANGES, then give your reasons.';

export interface Verdict {
  approves: boolean;
  /** The merge card's warning, if it does not approve. */
  doubt: string;
  reasons?: Section;
}

/** What the project's reviewer says of one commit, or the thread in which it is still reading. It is asked once. */
export async function verdictOn(
  context: AgentContext,
  { job, project, repo }: TaskSite,
  name: string,
  changes: (Change & { site: TaskSite })[],
): Promise<Verdict | { pendingIn: string }> {
  const { db } = context.store;
  const id = `r${digestOf([job.id, name, ...changes.map(({ commit }) => commit)]).slice(0, 7)}`;
  const without = (why: string | null) => ({
    approves: false,
    doubt: `Reviewer @${name} gave no verdict: ${shorten(why ?? 'it said nothing', 300)}`,
  });
  try {
    if ((await selectJobs(db, eq(jobs.id, id))).length === 0) {
      const { engine = job.engine } = await requireAgent(context, project.path, name);
      const wishes = {
        brief: REQUEST,
        title: shorten(`@${name} reviews: ${job.title}`, 100),
        agent: name,
        engine,
        unattended: true,
        env: repo.env,
      };
      await fileJob(context, project, wishes, { id, kind: 'mention', parentId: job.id, origin: 'agent' });
    }
  } catch (error) {
    if (error instanceof Refusal) return without(error.message);
    throw error;
  }
  const { state, summary, reason } = await getAgentJob(db, id);
  if (!ENDED_STATES.includes(state)) return { pendingIn: id };
  if (state !== 'done' || !summary?.trim()) return without(reason);
  const patches = await Promise.all(
    changes.map(({ site, from, commit }) => patchBetween(site.repo, from, commit, prefixOf(site.job))),
  );
  const isCut = patches.join('').length > LONGEST_PIECE;
  return {
    approves: !isCut && isApproval(summary),
    doubt: `Reviewer @${name} ${isCut ? 'was given only part of the diff' : 'does not approve'}.`,
    reasons: { kind: 'summary', heading: `Reviewer @${name} says`, text: shortenByWords(summary.trim(), 2000) },
  };
}
