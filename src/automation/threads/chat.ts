import type { DecisionKind } from '../../core/decisions/answer.ts';
import { roleOf } from '../../core/decisions/card.ts';
import { GENERAL } from '../../core/projects/general.ts';
import { withoutFrames } from '../../lib/text/framed.ts';
import { isChanged } from '../../work/conversations/plan-versions.ts';
import { tell, tellNextRun, type WorkInput } from '../../work/conversations/start-work.ts';
import { briefOf, getAgentJob } from '../../work/jobs/find.ts';
import { askAboutLatestPlan, planRequestFor } from './chat-plan.ts';
import { settleChat } from './open-cards.ts';
import { IN_A_SPACE, passagesFor } from './passages.ts';
import { READ_ONLY, type ThreadRole } from './purpose.ts';

const CARRY_OUT = 'Plan mode is over, and you have the tools for jobs now. Carry out';

/** An assistant that knows the code and the board. */
export const chat: ThreadRole = {
  async part(context, { job, project }, run) {
    const { store } = context;
    const said = (run.input as WorkInput).messages.join('\n') || (await briefOf(store.db, job.id));
    return {
      hasTools: true,
      references: project.isSpace ? await passagesFor(context, project, withoutFrames(said)) : [],
      request: job.isPlanning ? await planRequestFor(store.db, job.id) : undefined,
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
    if (thread.state === 'done' && thread.isPlanning) await askAboutLatestPlan(tx, thread);
  },
};

export const chatPlanDecision: DecisionKind = {
  async apply(tx, { jobId, card }, answer) {
    const thread = await getAgentJob(tx.db, jobId ?? '');
    const note = answer.note?.trim() ?? '';
    if (roleOf(card, answer) !== 'approve')
      return answer.options[0] === 'revise' ? tell(tx, thread, note) : settleChat(tx, thread.id);
    // The card may hold more than the last reply, so the plan is spelled out even if it was not edited.
    const [whose, plan] = isChanged(card.body, answer.edited)
      ? ["the person's version of your plan, which replaces yours", answer.edited]
      : ['this plan, which the person approved', card.body];
    await tellNextRun(tx, thread, `${CARRY_OUT} ${whose}:\n\n${plan}\n\n${note}`.trim(), { isPlanning: false });
  },
};
