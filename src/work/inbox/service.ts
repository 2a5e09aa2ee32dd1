import { and, eq, inArray, ne, or } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Stoppable } from '../../core/context.ts';
import type { Option } from '../../core/decisions/card.ts';
import { amendDecision, findOpen, openDecision } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import { enginesOf } from '../conversations/engine-choice.ts';
import { hostOf } from '../hosts/set-host.ts';
import { decisionOf, getAgentJob, selectJobs } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { hasCrew } from '../jobs/types.ts';
import { nextEnvironment } from '../workspaces/environment.ts';
import { ON_ENGINE } from './job-answers.ts';
import { jobCard } from './job-cards.ts';

/** Gives a card to each stopped job that lacks one, and adds the other engines to the card of each that fails. */
export function startJobCards(context: AgentContext): Stoppable {
  const { store, log } = context;
  const onError = (error: unknown) => log.warn({ error: messageOf(error) }, "a job's card could not be updated");
  // One at a time, since each may start every CLI.
  const due = new Set<string>();
  const offering = createWorker(async () => {
    for (const id of due) if (due.delete(id)) await offerOtherEngines(context, id).catch(onError);
  }, onError);
  const offer = (id: string) => due.add(id) && offering.wake();
  const opening = createWorker(async () => {
    await store.transact(openMissingCards);
    for (const { jobId, card } of await findOpen(store.db, eq(decisions.kind, 'failed')))
      if (jobId && !card.options.some(({ id }) => id.startsWith(ON_ENGINE))) offer(jobId);
  }, onError);
  const unlisten = store.listen((events) => {
    for (const { type, jobId, json } of events)
      if (type === 'decision.opened' && jobId && JSON.parse(json).kind === 'failed') offer(jobId);
  });
  opening.wake();
  return {
    async stop() {
      unlisten();
      await opening.stop();
      due.clear();
      await offering.stop();
    },
  };
}

/** A crash, or a release that had no such cards, can have left a job without one. */
async function openMissingCards(tx: Tx): Promise<void> {
  const stopped = or(
    eq(jobs.state, 'failed'),
    and(inArray(jobs.state, ['waiting', 'running']), inArray(jobs.statusKind, ['interrupted', 'stalled'])),
  );
  for (const job of await selectJobs(tx.db, and(stopped, eq(jobs.isDiscarded, false)))) {
    const due = jobCard(job);
    const shown =
      due && and(eq(decisions.jobId, job.id), eq(decisions.subject, due.subject), ne(decisions.state, 'void'));
    if (due && (await tx.db.$count(decisions, shown)) === 0) await openDecision(tx, due);
  }
}

/** Only those that are installed and logged in, which takes too long to find out while the job fails. */
async function offerOtherEngines(context: AgentContext, jobId: string): Promise<void> {
  const job = await getAgentJob(context.store.db, jobId);
  if (job.state !== 'failed' || hasCrew(job)) return;
  const env = await nextEnvironment(context, job);
  const offers: Option[] = [];
  for (const engine of await enginesOf(context))
    if (
      engine.id !== job.engine &&
      !engine.isScripted &&
      !(await context.hosts.clisOf(hostOf(job), job.id).status(engine, env)).fault
    )
      offers.push({ id: `${ON_ENGINE}${engine.id}`, label: `Retry on ${engine.name}` });
  if (offers.length === 0) return;
  await context.store.transact(async (tx) => {
    for (const open of await findOpen(tx.db, decisionOf(jobId, 'failed'))) {
      const own = open.card.options.filter(({ id }) => !id.startsWith(ON_ENGINE));
      // At the end, so that no option's number changes under the person.
      await amendDecision(tx, open, { ...open.card, options: [...own, ...offers] });
    }
  });
}
