import { and, eq, not, type SQL, sql } from 'drizzle-orm';
import type { Tx } from '../../system/db/store.ts';
import type { Effects } from '../runs/purpose.ts';
import type { Run } from '../runs/tables.ts';
import { jobTotals, ledger } from './tables.ts';
import { spendTotal } from './totals.ts';

export const spendEffects: Effects = {
  // From its start until its first report, what an agent has spent is unknown, not nothing.
  async 'agent.started'(tx, run, event) {
    await tx.db.insert(ledger).values({ ...ledgerKeysOf(run, event), isFinal: false });
    await updateJobTotals(tx, run);
  },

  async usage(tx, run, event) {
    const { isFinal, models, missesTokens } = event;
    await tx.db
      .delete(ledger)
      .where(and(eq(ledger.jobId, run.ownerId ?? run.jobId), eq(ledger.runId, run.id), not(ledger.isFinal)));
    const rows = models.map((usage) => ({
      ...ledgerKeysOf(run, event),
      isFinal,
      isEstimate: usage.isEstimate === true || !isFinal,
      missesTokens: missesTokens === true,
      model: String(usage.model),
      inputTokens: count(usage.inputTokens),
      outputTokens: count(usage.outputTokens),
      cacheReadTokens: count(usage.cacheReadTokens),
      cacheWriteTokens: count(usage.cacheWriteTokens),
      usd: typeof usage.usd === 'number' && usage.usd >= 0 && usage.usd < 1e9 ? usage.usd.toFixed(10) : null,
    }));
    if (rows.length > 0) await tx.db.insert(ledger).values(rows);
    await updateJobTotals(tx, run);
  },
};

/** Spend belongs to the moment when it was reported, however much later a daemon reads that. */
function ledgerKeysOf(run: Run, event: object) {
  const { projectId, engine, feature, tier, agent } = run;
  const reportedAt = new Date('at' in event ? String(event.at) : Number.NaN);
  const now = new Date();
  return {
    jobId: run.ownerId ?? run.jobId,
    runId: run.id,
    projectId,
    engine,
    feature,
    tier,
    agent,
    at: reportedAt < now ? reportedAt : now,
  };
}

/** A member's spend is filed under its job. Its own total is only a share of that. */
async function updateJobTotals({ db }: Tx, { jobId, ownerId }: Run): Promise<void> {
  const totalOf = (which: SQL) =>
    sql`(select ${spendTotal} from ${ledger} where ${ledger.jobId} = ${ownerId ?? jobId} and ${which})`;
  const share = { jobId, spend: totalOf(sql`${ledger.runId} in (select id from runs where runs.job_id = ${jobId})`) };
  await db
    .insert(jobTotals)
    .values([{ jobId: ownerId ?? jobId, spend: totalOf(sql`true`) }, ...(ownerId ? [share] : [])])
    .onConflictDoUpdate({ target: jobTotals.jobId, set: { spend: sql`excluded.spend` } });
}

// These come from a CLI. A value that Postgres refuses would hold up the run's journal for good.
function count(tokens: number): number {
  return Number.isSafeInteger(tokens) && tokens > 0 ? tokens : 0;
}
