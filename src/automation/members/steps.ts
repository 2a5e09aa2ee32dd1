import { and, eq } from 'drizzle-orm';
import { clipMiddle } from '../../lib/text/clip.ts';
import { PLACEHOLDER, readPlaceholder } from '../../lib/text/placeholders.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import type { Step } from '../../work/jobs/crew.ts';
import { briefOf } from '../../work/jobs/find.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { type StepRow, steps } from './tables.ts';

/** Linux takes 128 KB in one variable. */
const LONGEST_VARIABLE = 30_000;

export function stepsOf(db: Db, jobId: string): Promise<StepRow[]> {
  return db.select().from(steps).where(eq(steps.jobId, jobId));
}

/** Changes a step's row, in the given object too. */
export async function updateStep(tx: Tx, row: Pick<StepRow, 'jobId' | 'id'>, change: Partial<StepRow>): Promise<void> {
  const which = and(eq(steps.jobId, row.jobId), eq(steps.id, row.id));
  await tx.db.update(steps).set(change).where(which);
  Object.assign(row, change);
  tx.emit({ jobId: row.jobId }, { type: 'job.crew' });
}

/** The step that a member is on, or was last. */
export function stepOf({ crew }: AgentJob, { stepId }: AgentJob): Step | undefined {
  return crew?.steps?.find(({ id }) => id === stepId);
}

export function isSettled({ id, isIsolated }: Step, rows: StepRow[]): boolean {
  const row = rows.find((one) => one.id === id);
  return Boolean(isIsolated ? row?.isAdopted : row?.outputs);
}

export const outputsOf = (attempts: Pick<AgentJob, 'state' | 'summary'>[]) =>
  attempts.map(({ state, summary }) => (state === 'done' ? (summary ?? '').trimEnd() : null));

/** The last words of an agent, or else of a command. */
export function summaryOfSteps(job: AgentJob, members: AgentJob[]): string {
  const spoke = members.filter(({ summary }) => summary).sort((a, b) => Number(a.movedAt) - Number(b.movedAt));
  return (spoke.findLast((one) => stepOf(job, one)?.prompt !== undefined) ?? spoke.at(-1))?.summary ?? '';
}

/** In one pass, so that what a step has put out is never taken for a placeholder. */
export async function expand(db: Db, job: AgentJob, template: string): Promise<string> {
  const [rows, brief] = await Promise.all([stepsOf(db, job.id), briefOf(db, job.id)]);
  return template.replace(PLACEHOLDER, (whole, name) => {
    const meant = readPlaceholder(name);
    if (!meant) return whole;
    if (!meant.step) return brief;
    const { outputs, pick } = rows.find(({ id }) => id === meant.step) ?? {};
    if (!meant.isList) return outputs?.[pick ?? 0] ?? '';
    return (outputs ?? []).map((output, index) => `Attempt ${index + 1}:\n${output ?? 'It failed.'}`).join('\n\n');
  });
}

export async function variablesFor(db: Db, job: AgentJob, { env = {} }: Step): Promise<Record<string, string>> {
  const entries = Object.entries(env).map(async ([name, template]) => [
    name,
    clipMiddle(await expand(db, job, String(template)), LONGEST_VARIABLE).replaceAll('\0', ''),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}
