import { z } from 'zod';
import { appOperations } from '../apps/operations.ts';
import { rowOperations } from '../apps/rows/operations.ts';
import { schemaDecision } from '../apps/schema-decision.ts';
import { scopeOperations } from '../apps/scope-operations.ts';
import { commentOperations } from '../automation/comments/operations.ts';
import { attemptDecision, stepDecision } from '../automation/members/questions.ts';
import { busyDecision } from '../automation/members/roles.ts';
import { roomOperations } from '../automation/members/room.ts';
import { routineDecision } from '../automation/routines/decision.ts';
import { routineOperations } from '../automation/routines/operations.ts';
import { teamOperations } from '../automation/teams/operations.ts';
import { chatPlanDecision } from '../automation/threads/chat.ts';
import { threadOperations } from '../automation/threads/operations.ts';
import { threadQuestion } from '../automation/threads/questions.ts';
import { wikiJobOperations } from '../automation/threads/wiki-operations.ts';
import { toolOperations } from '../automation/tools/operations.ts';
import { workflowOperations } from '../automation/workflows/operations.ts';
import { defineOperation } from '../core/api/operation.ts';
import { decisionOperations } from '../core/decisions/operations.ts';
import { mcpOperations } from '../core/mcp/operations.ts';
import { pluginOperations } from '../core/plugins/operations.ts';
import { projectOperations } from '../core/projects/operations.ts';
import { agentRequest } from '../core/runs/requests.ts';
import { VERSION } from '../install.ts';
import { brainOperations } from '../knowledge/agents/brain.ts';
import { agentOperations } from '../knowledge/agents/operations.ts';
import { searchOperations } from '../knowledge/search/operations.ts';
import { spaceOperations } from '../knowledge/spaces/operations.ts';
import { wikiFileOperations } from '../knowledge/wiki/file-operations.ts';
import { wikiOperations } from '../knowledge/wiki/operations.ts';
import { wikiDecision } from '../knowledge/wiki/proposals.ts';
import { pickDecision } from '../work/bakeoff/decision.ts';
import { bakeoffOperations } from '../work/bakeoff/operations.ts';
import { baseOperations } from '../work/bases/operations.ts';
import { boardOperations } from '../work/board/board.ts';
import { continuingOperations } from '../work/continuing/operations.ts';
import { engineOperations } from '../work/conversations/engine-operations.ts';
import { planDecision } from '../work/conversations/plan.ts';
import { runOperations } from '../work/conversations/run-operations.ts';
import { feedbackDecision } from '../work/github/feedback.ts';
import { githubOperations } from '../work/github/operations.ts';
import { checksDecision } from '../work/github/stopped-checks.ts';
import { historyOperations } from '../work/history/operations.ts';
import { hostOperations } from '../work/hosts/operations.ts';
import { jobDecision } from '../work/inbox/job-answers.ts';
import { inboxOperations } from '../work/inbox/operations.ts';
import { viewDecisions } from '../work/inbox/view.ts';
import { getAgentJob } from '../work/jobs/find.ts';
import { jobOperations } from '../work/jobs/operations.ts';
import { readingOperations } from '../work/jobs/reading-operations.ts';
import { spendOperations } from '../work/jobs/spend-operations.ts';
import { isThread } from '../work/jobs/types.ts';
import { budgetDecision } from '../work/limits/budget-decision.ts';
import { modelDecision } from '../work/limits/model-limits.ts';
import { queueOperations } from '../work/limits/operations.ts';
import { summaryOperations } from '../work/limits/summary.ts';
import { priceDecision } from '../work/limits/unpriced.ts';
import { checkRoundOperations } from '../work/merge/check-rounds.ts';
import { mergeOperations } from '../work/merge/operations.ts';
import { redBaseDecision } from '../work/merge/red-base.ts';
import { mergeDecision } from '../work/merge/review.ts';
import { radarOperations } from '../work/radar/radar.ts';
import { editOperations } from '../work/review/edit-operations.ts';
import { fileOperations } from '../work/review/file-operations.ts';
import { reviewOperations } from '../work/review/operations.ts';
import type { shellOperations } from '../work/review/shell-operations.ts';
import { previewOperations } from '../work/services/preview.ts';
import { configOperations } from '../work/settings/operations.ts';
import { startingOperations } from '../work/starting/operations.ts';
import { afterDecision } from '../work/tasks/after-decision.ts';
import { trustDecision } from '../work/tasks/trust.ts';
import { uploadOperations } from '../work/tasks/uploads.ts';
import type { backupOperations } from './backup/operations.ts';
import { botOperations } from './bot-supervisor/operations.ts';
import { diskOperations } from './disk/collector.ts';
import { noticeOperations } from './notices/operations.ts';
import type { Succession } from './succession.ts';
import type { WebContext } from './web/listener.ts';
import { webOperations } from './web/operations.ts';

/** The API that the page is served too. */
export const operations = {
  ...jobOperations,
  ...boardOperations,
  ...readingOperations,
  ...summaryOperations,
  ...mergeOperations,
  ...inboxOperations,
  ...checkRoundOperations,
  ...spendOperations,
  ...queueOperations,
  ...decisionOperations(viewDecisions, {
    permission: agentRequest,
    question: {
      apply: (tx, decision, answer) => (decision.runId ? agentRequest : threadQuestion).apply(tx, decision, answer),
    },
    plan: {
      async apply(tx, decision, answer) {
        const job = await getAgentJob(tx.db, decision.jobId ?? '');
        return (isThread(job) ? chatPlanDecision : planDecision).apply(tx, decision, answer);
      },
    },
    merge: mergeDecision,
    failed: jobDecision,
    reply: jobDecision,
    paused: jobDecision,
    stalled: jobDecision,
    routine: routineDecision,
    after: afterDecision,
    base: redBaseDecision,
    step: stepDecision,
    attempt: attemptDecision,
    busy: busyDecision,
    pick: pickDecision,
    feedback: feedbackDecision,
    trust: trustDecision,
    test: { apply: async () => {} },
    budget: budgetDecision,
    price: priceDecision,
    model: modelDecision,
    checks: checksDecision,
    wiki: wikiDecision,
    schema: schemaDecision,
    confirm: { apply: async () => {} },
  }),
  ...projectOperations,
  ...configOperations,
  ...runOperations,
  ...engineOperations,
  ...mcpOperations,
  ...agentOperations,
  ...brainOperations,
  ...uploadOperations,
  ...commentOperations,
  ...threadOperations,
  ...routineOperations,
  ...toolOperations,
  ...botOperations,
  ...fileOperations,
  ...editOperations,
  ...teamOperations,
  ...roomOperations,
  ...workflowOperations,
  ...historyOperations,
  ...radarOperations,
  ...baseOperations,
  ...startingOperations,
  ...continuingOperations,
  ...reviewOperations,
  ...bakeoffOperations,
  ...githubOperations,
  ...previewOperations,
  ...diskOperations,
  ...searchOperations,
  ...spaceOperations,
  ...wikiOperations,
  ...wikiFileOperations,
  ...wikiJobOperations,
  ...pluginOperations,
  ...appOperations,
  ...rowOperations,
  ...scopeOperations,
  ...hostOperations,
  ...webOperations,
  ...noticeOperations,
  'daemon.status': defineOperation({
    summary: 'Tell which daemon this is',
    input: z.strictObject({}),
    output: z.object({ pid: z.int(), version: z.string(), url: z.string().nullable().describe("The page's") }),
    handle: async (context: WebContext) => ({
      pid: process.pid,
      version: VERSION,
      url: (await context.page.status(context)).localUrl,
    }),
  }),
};

/** The rest is for the socket alone: a paired phone must not write files, start programs or read keys. */
export type Operations = typeof operations & typeof backupOperations & typeof shellOperations & Succession;
