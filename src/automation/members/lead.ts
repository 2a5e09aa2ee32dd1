import { eq } from 'drizzle-orm';
import type { Purpose } from '../../core/runs/purpose.ts';
import type { Tx } from '../../system/db/store.ts';
import { describeFailure } from '../../work/conversations/end-work.ts';
import { CONTINUE } from '../../work/conversations/prompts.ts';
import type { WorkInput } from '../../work/conversations/start-work.ts';
import { makeReady, work } from '../../work/conversations/work.ts';
import { withoutCutShortNote } from '../../work/history/crews.ts';
import { getAgentJob, membersOf } from '../../work/jobs/find.ts';
import { loadTaskSite } from '../../work/jobs/site.ts';
import { stopMembers } from '../../work/jobs/stop.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { addWarning, failJob, moveJob, updateJob } from '../../work/jobs/write.ts';
import { bringBasesIn, RESOLVE } from '../../work/workspaces/bring-base.ts';
import { assign } from '../../work/workspaces/run-spec.ts';
import { addMessage, THE_PERSON } from './messages.ts';
import { hasStopped, restart } from './roster.ts';
import { skipTheRest } from './skip.ts';
import { stepOf } from './steps.ts';
import { messages } from './tables.ts';
import { stillCounts } from './workflow-runner.ts';

/**
 * Stands in for the agent of a job that has a crew, so that trust, the gates, a retry and a message reach it as they do any
 * job. It makes the worktrees and runs the set-ups. The job keeps its id afterwards, for as long as its crew is active.
 */
export const lead: Purpose = {
  ...work,
  async prepare(context, run) {
    const site = await loadTaskSite(context, run.jobId);
    await makeReady(context, site);
    if ((run.input as WorkInput).messages.includes(RESOLVE)) await bringBasesIn(context, site);
    return assign(site, site.workplace.path, { kind: 'none' });
  },

  async onEnd(tx, run, exit, unsaid) {
    const found = await getAgentJob(tx.db, run.jobId);
    const said = [...(run.input as WorkInput).messages, ...unsaid];
    if (found.runId !== run.id || exit.outcome !== 'succeeded' || !found.crew) {
      const job = await updateJob(tx, found, { unsaid: [...said, ...found.unsaid] });
      if (job.runId !== run.id || exit.outcome === 'succeeded') return;
      await stopMembers(tx, job);
      return failJob(tx, job, describeFailure(exit));
    }
    const { toDo = [], isCutShort, ...crew } = found.crew;
    // It asks for no more than that the crew goes on.
    const told = [...said, ...found.unsaid].filter((text) => text !== CONTINUE);
    // A message about work that was handed in unfinished is about that work, if there was any.
    const skipsRest = isCutShort && told.length > 0 && found.diffSize !== null;
    if (skipsRest) await skipTheRest(tx, found);
    const members = await membersOf(tx.db, found.id);
    // A person who takes it up again is there to be asked.
    const isScheduled = crew.isScheduled && toDo.length === 0 && (members.length === 0 || found.fixRounds > 0);
    const goesOn = toDo.length > 0 && !skipsRest;
    const isUnheard = goesOn && told.length > 0 && crew.steps?.every(({ prompt }) => prompt === undefined);
    if (isUnheard)
      addWarning(
        tx,
        found.id,
        `Its steps go on, but none of them is an agent that could read this: ${told.join('\n')}`,
      );
    const job = await moveJob(tx, found, 'running', {
      unsaid: isUnheard ? [] : told,
      crew: { ...crew, turns: 0, isScheduled, ...(skipsRest && { midTurn: [] }) },
      ...(goesOn && { notes: withoutCutShortNote(found.notes) }),
    });
    await tx.db.update(messages).set({ hops: 0 }).where(eq(messages.jobId, job.id));
    await takeMessages(tx, job);
    for (const member of members) {
      if (!hasStopped(member) || !(await stillCounts(tx.db, job, member))) continue;
      // A command waits until an agent has acted on the message.
      const waits = job.unsaid.length > 0 && stepOf(job, member)?.run !== undefined;
      await (waits ? moveJob(tx, member, 'backlog') : restart(tx, job, member));
    }
  },
};

/** Hands the crew what was said to its job. Its bounds count afresh from there. */
export async function takeMessages(tx: Tx, job: AgentJob): Promise<AgentJob> {
  const { crew, unsaid } = job;
  if (!crew || unsaid.length === 0) return job;
  await tx.db.update(messages).set({ hops: 0 }).where(eq(messages.jobId, job.id));
  const [from, to] = [job.fixRounds > 0 ? 'muxcrew' : THE_PERSON, crew.steps ? null : crew.members[0]?.name];
  for (const text of unsaid) await addMessage(tx, { jobId: job.id, kind: 'person', from, to, text, state: 'pending' });
  return updateJob(tx, job, { unsaid: [], crew: { ...crew, turns: 0 } });
}
