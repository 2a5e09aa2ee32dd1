import { inArray } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { PATTERNS } from '../../core/config/patterns.ts';
import { NO_SPEND, spendView } from '../../core/spend/totals.ts';
import { Refusal } from '../../lib/refusal.ts';
import { listJobs } from '../../work/board/list.ts';
import type { Crew, Step } from '../../work/jobs/crew.ts';
import { findJob, membersOf } from '../../work/jobs/find.ts';
import { JOB_STATES } from '../../work/jobs/states.ts';
import { jobs } from '../../work/jobs/tables.ts';
import { type AgentJob, asAgentJob } from '../../work/jobs/types.ts';
import { messagesOf } from './messages.ts';
import { hasStopped, isActive } from './roster.ts';
import { stepsOf } from './steps.ts';
import { MESSAGE_KINDS, type StepRow } from './tables.ts';

const [text, optionalText] = [z.string(), z.string().nullable()];

export const stepView = z.object({
  id: text,
  needs: z.array(text),
  kind: z.enum(['prompt', 'run', 'ask']),
  attempts: z.int(),
  state: z.enum(['backlog', 'running', 'waiting', 'done', 'failed']),
});

export const kindOf = ({ run, ask }: Pick<Step, 'run' | 'ask'>): z.infer<typeof stepView>['kind'] =>
  run !== undefined ? 'run' : ask !== undefined ? 'ask' : 'prompt';

function stateOf(crew: Crew, row: StepRow | undefined, members: AgentJob[]): z.infer<typeof stepView>['state'] {
  const own = members.filter(({ id }) => row?.memberIds.includes(id));
  if (!row || row.outputs?.length === 0) return 'backlog';
  if (crew.toDo?.includes(row.id) && !own.some(({ state }) => state === 'failed'))
    return row.outputs || own.some(({ id, state }) => state === 'done' || crew.midTurn?.includes(id))
      ? 'waiting'
      : 'backlog';
  if (row.outputs) return 'done';
  if (own.length === 0 || own.some(({ state }) => state === 'waiting')) return 'waiting';
  return !own.some(isActive) && own.some(hasStopped) ? 'failed' : 'running';
}

export const roomOperations = {
  'crew.room': defineOperation({
    summary: 'Read how the team or the workflow of a job stands, and all that it has said',
    input: z.strictObject({ id: inputs.id }),
    output: z.object({
      name: text,
      pattern: z.enum([...PATTERNS, 'workflow']),
      members: z.array(
        z.object({
          id: text,
          name: text,
          role: optionalText,
          isLeader: z.boolean(),
          engine: optionalText,
          state: z.enum(JOB_STATES),
          reason: optionalText,
          assignment: optionalText,
          spend: spendView,
        }),
      ),
      steps: z.array(
        stepView.extend({
          outputs: z.array(optionalText).nullable(),
          pick: z.int().nullable().describe('Counted from 1'),
        }),
      ),
      messages: z.array(
        z.object({
          id: text,
          kind: z.enum(MESSAGE_KINDS),
          from: text,
          to: optionalText,
          text,
          isWaiting: z.boolean(),
          at: z.iso.datetime(),
        }),
      ),
    }),
    async handle({ store: { db } }, input) {
      const { id, crew } = asAgentJob(await findJob(db, input.id));
      if (!crew) throw new Refusal('conflict', `Job ${id} has one agent, and no team or workflow.`);
      const [members, rows, said] = await Promise.all([membersOf(db, id), stepsOf(db, id), messagesOf(db, id)]);
      const memberIds = members.map((one) => one.id);
      const listed = (await listJobs(db, inArray(jobs.id, memberIds))).parse();
      // A teammate that was made anew after an undo keeps its place.
      const placeOf = ({ seat }: AgentJob) => (crew.steps ? 0 : crew.members.findIndex(({ name }) => name === seat));
      return {
        name: crew.name,
        pattern: crew.pattern,
        members: members
          .toSorted((a, b) => placeOf(a) - placeOf(b))
          .map(({ id, seat, stepId, engine, state, reason }) => ({
            id,
            state,
            reason,
            name: seat ?? '',
            role: crew.members.find(({ name }) => name === seat)?.role ?? null,
            isLeader: crew.members[0]?.name === seat,
            engine: crew.steps?.find((step) => step.id === stepId)?.run === undefined ? engine : null,
            assignment: stepId
              ? `step ${stepId}`
              : (said.findLast(({ to, kind }) => to === seat && kind === 'work')?.text ?? null),
            spend: listed.find((one) => one.id === id)?.spend ?? NO_SPEND,
          })),
        steps: (crew.steps ?? []).map((step) => {
          const row = rows.find((one) => one.id === step.id);
          const pick = typeof row?.pick === 'number' ? row.pick + 1 : null;
          return {
            id: step.id,
            needs: step.needs,
            kind: kindOf(step),
            attempts: step.cast.length,
            state: stateOf(crew, row, members),
            outputs: row?.outputs ?? null,
            pick,
          };
        }),
        messages: said.map(({ id, kind, from, to, role, text, state, createdAt }) => ({
          id,
          kind,
          from,
          to: to ?? role,
          text,
          isWaiting: state === 'held' || state === 'pending',
          at: createdAt.toISOString(),
        })),
      };
    },
  }),
};
