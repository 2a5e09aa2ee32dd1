import { z } from 'zod';
import { brainOperations } from '../agents/brain.ts';
import { agentOperations } from '../agents/operations.ts';
import { defineOperation } from '../api/operation.ts';
import { schemaDecision } from '../apps/gate.ts';
import { appOperations } from '../apps/operations.ts';
import { rowOperations } from '../apps/row-operations.ts';
import { scopeOperations } from '../apps/scope-operations.ts';
import type { backupOperations } from '../backup/operations.ts';
import { pickDecision } from '../bakeoff/decision.ts';
import { bakeoffOperations } from '../bakeoff/operations.ts';
import { baseOperations } from '../bases/operations.ts';
import { botOperations } from '../bots/operations.ts';
import { commentOperations } from '../comments/operations.ts';
import { attemptDecision, stepDecision } from '../crew/questions.ts';
import { busyDecision } from '../crew/roles.ts';
import { roomOperations } from '../crew/room.ts';
import { decisionOperations } from '../decisions/operations.ts';
import { diskOperations } from '../disk/collector.ts';
import { pluginOperations } from '../extensions/operations.ts';
import { feedbackDecision } from '../github/feedback.ts';
import { githubOperations } from '../github/operations.ts';
import { historyOperations } from '../history/operations.ts';
import { VERSION } from '../install.ts';
import { boardOperations } from '../jobs/board.ts';
import { engineOperations } from '../jobs/engine-operations.ts';
import { isThread } from '../jobs/kinds.ts';
import { jobOperations } from '../jobs/operations.ts';
import { overviewOperations } from '../jobs/overview-operations.ts';
import { planDecision } from '../jobs/plan.ts';
import { readingOperations } from '../jobs/reading-operations.ts';
import { getJob } from '../jobs/rows.ts';
import { runOperations } from '../jobs/run-operations.ts';
import { spendOperations } from '../jobs/spend-operations.ts';
import type { JobState } from '../jobs/states.ts';
import { trustDecision } from '../jobs/trust.ts';
import { uploadOperations } from '../jobs/uploads.ts';
import { viewWithWarnings } from '../jobs/warnings.ts';
import { mcpOperations } from '../mcp/operations.ts';
import { mergeOperations } from '../merge/operations.ts';
import { redBaseDecision } from '../merge/red-base.ts';
import { mergeDecision } from '../merge/review.ts';
import { previewOperations } from '../previews/preview.ts';
import { configOperations } from '../projects/config-operations.ts';
import { projectOperations } from '../projects/operations.ts';
import { budgetDecision } from '../queue/budget-decision.ts';
import { glanceOperations } from '../queue/glance.ts';
import { queueOperations } from '../queue/operations.ts';
import { priceDecision } from '../queue/unpriced.ts';
import { radarOperations } from '../radar/radar.ts';
import { fileOperations } from '../review/file-operations.ts';
import { reviewOperations } from '../review/operations.ts';
import { routineOperations } from '../routines/operations.ts';
import type { JournalEvent } from '../runs/protocol.ts';
import { agentRequest } from '../runs/requests.ts';
import { searchOperations } from '../search/operations.ts';
import { spaceOperations } from '../spaces/operations.ts';
import { teamOperations } from '../teams/operations.ts';
import { chatPlanDecision } from '../threads/chat.ts';
import { threadOperations } from '../threads/operations.ts';
import { threadQuestion } from '../threads/questions.ts';
import { wikiJobOperations } from '../threads/wiki-operations.ts';
import { toolOperations } from '../tools/operations.ts';
import { webOperations } from '../web/operations.ts';
import { wikiFileOperations } from '../wiki/file-operations.ts';
import { wikiOperations } from '../wiki/operations.ts';
import { wikiDecision } from '../wiki/proposals.ts';
import { workflowOperations } from '../workflows/operations.ts';
import type { Succession } from './succession.ts';

/** The API that the page is served too. */
export const operations = {
  ...jobOperations,
  ...boardOperations,
  ...readingOperations,
  ...glanceOperations,
  ...mergeOperations,
  ...overviewOperations,
  ...spendOperations,
  ...queueOperations,
  ...decisionOperations(viewWithWarnings, {
    permission: agentRequest,
    question: {
      apply: (tx, decision, answer) => (decision.runId ? agentRequest : threadQuestion).apply(tx, decision, answer),
    },
    plan: {
      apply: async (tx, decision, answer) =>
        (isThread(await getJob(tx.db, decision.jobId ?? '')) ? chatPlanDecision : planDecision).apply(
          tx,
          decision,
          answer,
        ),
    },
    merge: mergeDecision,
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
  ...teamOperations,
  ...roomOperations,
  ...workflowOperations,
  ...historyOperations,
  ...radarOperations,
  ...baseOperations,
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
  ...webOperations,
  'daemon.status': defineOperation({
    summary: 'Tell which daemon this is',
    caller: 'person',
    input: z.strictObject({}),
    output: z.object({ pid: z.int(), version: z.string(), url: z.string().nullable().describe("The page's") }),
    handle: async (context) => ({
      pid: process.pid,
      version: VERSION,
      url: (await context.page.standing(context)).localUrl,
    }),
  }),
};

/** The rest is for the socket alone: a paired phone must not write files or start programs. */
export type Operations = typeof operations & typeof backupOperations & Succession;

type DaemonEvent =
  | { type: 'job.created'; title: string }
  | { type: 'job.state'; state: JobState; reason: string | null }
  | { type: 'job.cleaned'; recoveryRef: string | null; obstacle?: string }
  | { type: 'job.edited' | 'job.conflicts' | 'job.preview' | 'job.crew' | 'workflows.read' | 'review.changed' }
  | { type: 'job.commented'; author: string; by: string; text: string }
  | { type: 'device.paired' | 'device.revoked'; deviceId: string }
  | { type: 'device.renamed' }
  | { type: 'library.changed' | 'index.changed' | 'index.progress' }
  | { type: 'wiki.changed'; pageId: string }
  | { type: 'routine.changed' | 'routine.fired'; name: string }
  | { type: 'routine.reported'; name: string; project: string; text: string; hasFailed: boolean }
  | { type: 'routine.answered'; text: string }
  | { type: 'queue.changed' | 'plugin.changed' }
  | { type: 'plugin.notice'; name: string; text: string }
  | { type: 'app.changed' | 'app.rows'; appId: string }
  | { type: 'cap.warning'; kind: string; text: string }
  | { type: 'run.held'; reason: string | null }
  | { type: 'run.queued'; purpose: string }
  | { type: 'run.state'; state: string }
  | { type: 'run.ended'; purpose: string; outcome: string }
  | { type: 'command.sent'; command: string }
  | { type: 'decision.opened'; decisionId: string; kind: string }
  | { type: 'decision.answered'; decisionId: string; kind: string; summary: string; by: string; via: string }
  | { type: 'decision.voided'; decisionId: string; kind: string; reason: string }
  | { type: 'decision.settled'; decisionId: string; kind: string; outcome: string }
  | { type: 'project.added'; path: string; inPlace: boolean }
  | { type: 'project.base'; branch: string }
  | { type: 'config.changed'; key: string };

/** What the event stream carries. A client must skip types that it does not know. */
export type StreamedEvent = (JournalEvent | DaemonEvent) & {
  seq: number;
  jobId: string | null;
  runId: string | null;
  at: string;
};
