import { eq } from 'drizzle-orm';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { roleOf } from '../../core/decisions/card.ts';
import { findOpen, voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { GENERAL } from '../../core/projects/general.ts';
import { withoutFrames } from '../../lib/text/framed.ts';
import { askAboutPlan } from '../../work/conversations/plan.ts';
import { isChanged, planDecisionOf } from '../../work/conversations/plan-versions.ts';
import { tell, tellNextRun, type WorkInput } from '../../work/conversations/start-work.ts';
import { briefOf, getAgentJob } from '../../work/jobs/find.ts';
import { settleChat } from './open-cards.ts';
import { IN_A_SPACE, passagesFor } from './passages.ts';
import { READ_ONLY, type ThreadRole } from './purpose.ts';

/** Models put words before the heading, and change it or make it bold. */
const NEW_PLAN = /^ {0,3}(#{1,6}.{0,30}\bplan\b|\*\*.{0,30}\bplan:?\*\*:? *$)/im;
const PLAN_FIRST =
  'This chat is in plan mode: you cannot create, start, move or cancel jobs. End your turn with the whole plan of what you would do, for the person to approve or edit.';
const PLAN_WAITS =
  'This chat is in plan mode, and your plan waits for the person. Just answer them. Only if the plan should change, end your turn with all of it, under the heading "# Plan".';
const CARRY_OUT = 'Plan mode is over, and you have the tools for jobs now. Carry out';

/** An assistant that knows the code and the board. */
export const chat: ThreadRole = {
  async part(context, { job, project }, run) {
    const { store } = context;
    const said = (run.input as WorkInput).messages.join('\n') || (await briefOf(store.db, job.id));
    const hasPlan = (await findOpen(store.db, planDecisionOf(job.id))).length > 0;
    return {
      hasTools: true,
      references: project.isSpace ? await passagesFor(context, project, withoutFrames(said)) : [],
      request: job.isPlanning ? (hasPlan ? PLAN_WAITS : PLAN_FIRST) : undefined,
      instructions: [
        'You assist a person who runs several coding agents at once with muxcrew.',
        job.projectId === GENERAL
          ? 'This chat belongs to no project, and sees the jobs of all.'
          : `You are in their project's folder. ${READ_ONLY}`,
        "muxcrew's tools show you the board, diffs and spend. To have code changed, create a job with a brief that stands on its own: its agent does not see this chat. Only the person can approve or merge.",
        'When a choice is theirs, ask with ask_person. Keep your answers short.',
        ...(project.isSpace ? [IN_A_SPACE] : []),
      ].join('\n'),
    };
  },

  async onConcluded(tx, thread) {
    const { id, state, isPlanning, summary } = thread;
    if (state !== 'done' || !isPlanning || !summary?.trim()) return;
    const open = await findOpen(tx.db, eq(decisions.jobId, id));
    // A turn that ends on questions, or merely answers one while the plan waits, is no plan.
    if (open.length > 0 && !NEW_PLAN.test(summary)) return;
    await voidDecisions(tx, planDecisionOf(id), 'there is a newer plan');
    await askAboutPlan(tx, thread, summary);
  },
};

export const chatPlanDecision: DecisionKind = {
  async apply(tx, { jobId, card }, answer) {
    const thread = await getAgentJob(tx.db, jobId ?? '');
    const note = answer.note?.trim() ?? '';
    if (roleOf(card, answer) !== 'approve')
      return answer.options[0] === 'revise' ? tell(tx, thread, note) : settleChat(tx, thread.id);
    // The talk may have gone on since, so the plan is spelled out even if it was not edited.
    const [whose, plan] = isChanged(card.body, answer.edited)
      ? ["the person's version of your plan, which replaces yours", answer.edited]
      : ['this plan, which the person approved', card.body];
    await tellNextRun(tx, thread, `${CARRY_OUT} ${whose}:\n\n${plan}\n\n${note}`.trim(), { isPlanning: false });
  },
};
