import { and, eq, gte } from 'drizzle-orm';
import { z } from 'zod';
import { dayOf, spanOf } from '../../lib/time/periods.ts';
import type { Db } from '../../system/db/store.ts';
import { defaults, type HomeSettings } from '../config/schema.ts';
import { capRaises, ledger } from './tables.ts';
import { spentOn } from './totals.ts';

export const capView = z.object({
  kind: z.enum(['day', 'project', 'job']),
  name: z.string().describe('As it reads in a sentence'),
  limitUsd: z.number(),
  spentUsd: z.number().describe('Estimates included'),
  liftsAt: z.iso.datetime().nullable(),
});

/** A cap, and how much of it is used. */
export interface Cap extends z.infer<typeof capView> {
  /** Names the cap for as long as its period lasts. */
  key: string;
}

interface Project {
  projectId: string;
  path: string;
}

/** A job, as far as caps go. */
export interface Spender extends Project {
  jobId: string;
  budgetUsd: string | null;
}

const PERIOD_NAMES = { day: 'daily ', week: 'weekly ', month: 'monthly ', total: '' };

async function limitAfterRaise(db: Db, key: string, configured: number): Promise<number> {
  const [raise] = await db.select().from(capRaises).where(eq(capRaises.cap, key));
  return Number(raise?.usd ?? configured);
}

export async function dailyCap(db: Db, { daily_cap_usd: configured }: HomeSettings): Promise<Cap | undefined> {
  if (configured === undefined) return undefined;
  const now = new Date();
  const { from, to } = spanOf('day', now);
  const spentUsd = await spentOn(db, gte(ledger.at, from ?? now));
  const key = `day ${dayOf(now)} ${configured}`;
  const limitUsd = await limitAfterRaise(db, key, configured);
  return { kind: 'day', key, name: 'the daily cap', limitUsd, spentUsd, liftsAt: to?.toJSON() ?? null };
}

export async function projectCap(db: Db, home: HomeSettings, { projectId, path }: Project): Promise<Cap | undefined> {
  const { project_budget_usd: configured, project_budget_period: period = defaults.project_budget_period } = {
    ...home,
    ...home.projects?.[path],
  };
  if (configured === undefined) return undefined;
  const { from, to } = spanOf(period, new Date());
  const key = `project ${projectId} ${period} ${from ? dayOf(from) : ''} ${configured}`;
  return {
    kind: 'project',
    key,
    name: `the project's ${PERIOD_NAMES[period]}budget`,
    limitUsd: await limitAfterRaise(db, key, configured),
    spentUsd: await spentOn(db, and(eq(ledger.projectId, projectId), from ? gte(ledger.at, from) : undefined)),
    liftsAt: to?.toJSON() ?? null,
  };
}

async function jobCap(db: Db, home: HomeSettings, { jobId, path, budgetUsd }: Spender): Promise<Cap | undefined> {
  const limit = budgetUsd ?? home.projects?.[path]?.job_budget_usd ?? home.job_budget_usd;
  if (limit === undefined) return undefined;
  const spentUsd = await spentOn(db, eq(ledger.jobId, jobId));
  const key = `job ${jobId}`;
  return { kind: 'job', key, name: "the job's budget", limitUsd: Number(limit), spentUsd, liftsAt: null };
}

/** The caps that can interrupt each of these jobs, by its id. */
export async function budgetsOf(db: Db, home: HomeSettings, spenders: Spender[]): Promise<Map<string, Cap[]>> {
  const daily = spenders.length > 0 ? await dailyCap(db, home) : undefined;
  const ofProject = new Map<string, Cap | undefined>();
  const budgets = new Map<string, Cap[]>();
  for (const spender of spenders) {
    if (!ofProject.has(spender.projectId)) ofProject.set(spender.projectId, await projectCap(db, home, spender));
    const caps = [await jobCap(db, home, spender), ofProject.get(spender.projectId), daily].filter((cap) => !!cap);
    budgets.set(spender.jobId, caps);
  }
  return budgets;
}

/** What a run may spend in all, counting what it has spent already. Null if nothing limits it. */
export function allowanceUnder(budgets: Cap[], spentByRun: number): number | null {
  if (budgets.length === 0) return null;
  return spentByRun + Math.max(0, Math.min(...budgets.map(({ limitUsd, spentUsd }) => limitUsd - spentUsd)));
}

export function viewCap({ key: _key, ...cap }: Cap): z.infer<typeof capView> {
  return cap;
}
