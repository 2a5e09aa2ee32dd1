// Each time that a job's set-up or check has run, with what it printed.
import { and, eq, gt, inArray, lt } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { runs } from '../../core/runs/tables.ts';
import { shorten } from '../../lib/text/clip.ts';
import { lineOfFailure } from '../../lib/text/failure.ts';
import { printable } from '../../lib/text/printable.ts';
import { plural } from '../../lib/text/quantities.ts';
import type { Db } from '../../system/db/store.ts';
import { events } from '../../system/db/tables.ts';
import { findJob } from '../jobs/find.ts';
import { baseOf, spansRepositories } from '../jobs/parts.ts';
import type { Job } from '../jobs/types.ts';
import { type CheckInput, MERGE_CHECK } from './check.ts';

const MOST_ROUNDS = 20;
/** From the first failure on, and at the end. */
const LINES_OF_A_PART = 500;
const LINES_BEFORE_FAILURE = 50;
const LONGEST_LINE = 1000;

const round = z.object({
  id: z.string(),
  label: z.string(),
  command: z.string(),
  commit: z.string().nullable().describe('What it ran on, if that was committed'),
  at: z.iso.datetime(),
  seconds: z.number().nullable(),
  state: z.enum(['running', 'passed', 'failed', 'stopped']),
  lines: z.array(z.string()).describe('Of a long output, those at its first failure and at its end'),
  failureLine: z.int().nullable().describe('The index of the line to open at'),
});
type Round = z.infer<typeof round>;

export const checkRoundOperations = {
  'jobs.checks': defineOperation({
    summary: `List the last ${MOST_ROUNDS} runs of a job's set-up and check, oldest first`,
    input: z.strictObject({ id: inputs.id }),
    output: z.array(round),
    handle: async ({ store: { db } }, { id }) => roundsOf(db, await findJob(db, id)),
  }),
};

async function roundsOf(db: Db, job: Job): Promise<Round[]> {
  const rows = await db
    .select({
      seq: events.seq,
      json: events.json,
      runId: runs.id,
      purpose: runs.purpose,
      runState: runs.state,
      input: runs.input,
    })
    .from(events)
    .innerJoin(runs, eq(runs.id, events.runId))
    .where(and(eq(events.jobId, job.id), inArray(events.type, ['shell.started', 'shell.ended'])))
    .orderBy(events.seq);
  const marks = rows.map((row) => ({ ...row, event: JSON.parse(row.json) }));
  const counts = new Map<string, number>();
  const starts = marks.flatMap((start, index) => {
    if (start.event.type !== 'shell.started') return [];
    const name = nameOf(job, start.event.name, start.purpose);
    counts.set(name, (counts.get(name) ?? 0) + 1);
    const next = marks.slice(index + 1).find(({ runId }) => runId === start.runId);
    return { ...start, name, number: counts.get(name), next };
  });
  return Promise.all(
    starts
      .slice(-MOST_ROUNDS)
      .map(async ({ seq, event, runId, runState, input, name, number, next }): Promise<Round> => {
        const end = next?.event.type === 'shell.ended' ? next.event : undefined;
        const unended = runState === 'ended' || next ? 'stopped' : 'running';
        const state = end ? (end.passed ? 'passed' : 'failed') : unended;
        const printed = await printedBetween(db, job.id, runId, seq, next?.seq);
        return {
          id: String(seq),
          label: counts.get(name) === 1 ? name : `${name}, round ${number}`,
          command: event.command,
          commit: (input as Partial<CheckInput> | null)?.commit ?? null,
          at: event.at,
          seconds: end ? (Date.parse(end.at) - Date.parse(event.at)) / 1000 : null,
          state,
          ...excerptOf(state === 'failed' ? [...printed, `${end.summary}.`] : printed, state === 'failed'),
        };
      }),
  );
}

function nameOf(job: Job, shellName: string, purpose: string): string {
  const name = `${shellName[0]?.toUpperCase()}${shellName.slice(1)}`;
  if (purpose === 'base-check')
    return spansRepositories(job) ? `${name}, on the bases alone` : `${name} of ${baseOf(job)} alone`;
  return purpose === MERGE_CHECK ? `${name} before the merge` : name;
}

async function printedBetween(db: Db, jobId: string, runId: string, start: number, end: number | undefined) {
  const within = and(gt(events.seq, start), end === undefined ? undefined : lt(events.seq, end));
  const rows = await db
    .select({ json: events.json })
    .from(events)
    .where(and(eq(events.jobId, jobId), eq(events.runId, runId), eq(events.type, 'shell.output'), within))
    .orderBy(events.seq);
  const text = printable(rows.map(({ json }) => JSON.parse(json).text).join('')).trimEnd();
  return text ? text.split('\n') : [];
}

function excerptOf(all: string[], hasFailed: boolean): Pick<Round, 'lines' | 'failureLine'> {
  const failure = hasFailed ? lineOfFailure(all) : undefined;
  const tail = Math.max(0, all.length - LINES_OF_A_PART);
  const from =
    all.length <= 2 * LINES_OF_A_PART ? 0 : Math.max(0, Math.min(tail, (failure ?? 0) - LINES_BEFORE_FAILURE));
  const to = Math.min(tail, from + LINES_OF_A_PART);
  const gap = (count: number) => (count > 0 ? [`… ${plural(count, 'line')} left out here, which muxcrew log has`] : []);
  const lines = [...gap(from), ...all.slice(from, to), ...gap(tail - to), ...all.slice(tail)];
  return {
    lines: lines.map((line) => shorten(line, LONGEST_LINE)),
    failureLine: failure === undefined ? null : failure - from + gap(from).length,
  };
}
