import { bigserial, boolean, index, integer, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { exact, moment } from '../../system/db/columns.ts';
import type { Crew } from '../../work/jobs/crew.ts';
import type { AgentJob } from '../../work/jobs/types.ts';

/** The steps of a workflow that have begun. How one is going is its members' state, until it is done. */
export const steps = pgTable(
  'steps',
  {
    jobId: text().notNull(),
    id: text().notNull(),
    memberIds: text().array().notNull(),
    /** Null until it is done. Then one for each attempt, which is null if that failed, or none if it was skipped. */
    outputs: exact<(string | null)[]>(),
    /** Of isolated attempts: the index of the chosen one, and whether its files are in the job's worktree yet. */
    pick: integer(),
    isAdopted: boolean().notNull().default(false),
    /** It was done, and the person has sent it back from a step that asks. */
    isReopened: boolean().notNull().default(false),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.id] })],
);
export type StepRow = typeof steps.$inferSelect;

export const MESSAGE_KINDS = ['person', 'work', 'report', 'post', 'question', 'answer', 'notice'] as const;

/** All that the members of a team have said to each other. */
export const messages = pgTable(
  'messages',
  {
    /** That of the tool call, so that one which is sent again is stored once. */
    id: text().primaryKey(),
    number: bigserial({ mode: 'number' }).notNull(),
    jobId: text().notNull(),
    kind: text({ enum: MESSAGE_KINDS }).notNull(),
    from: text().notNull(),
    /** Null for a post, and for work that waits for a member with `role`. */
    to: text(),
    role: text(),
    text: exact<string>().notNull(),
    /** `held` waits for the person to decide, and `taken` is what its member's turn is about. */
    state: text({ enum: ['held', 'pending', 'taken', 'done'] }).notNull(),
    /** How many messages led to it. */
    hops: integer().notNull().default(0),
    /** The run that sent it. */
    runId: text(),
    /** An undo has gone back to before it. It stays, since a rewind may come forward again. */
    isTakenBack: boolean().notNull().default(false),
    createdAt: moment().notNull().defaultNow(),
  },
  (table) => [index('messages_by_job').on(table.jobId, table.number)],
);
export type Message = typeof messages.$inferSelect;

export interface SavedMember
  extends Pick<AgentJob, 'id' | 'state' | 'status' | 'stepId' | 'isPlanning' | 'summary' | 'unsaid'> {
  /** Null for one that was at work. */
  movedAt: string | null;
}

/** How far a team or a workflow has come. Members and messages that it does not list came later. */
export interface Snapshot {
  crew: Pick<Crew, 'members' | 'midTurn' | 'isCutShort'>;
  steps: StepRow[];
  members: SavedMember[];
  messages: Pick<Message, 'id' | 'state' | 'to'>[];
}

/** Each row holds for a range of a job's checkpoints: it is the last state that its crew had with those files. */
export const snapshots = pgTable(
  'crew_snapshots',
  {
    jobId: text().notNull(),
    firstCheckpoint: integer().notNull(),
    lastCheckpoint: integer().notNull(),
    snapshot: exact<Snapshot>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.firstCheckpoint] })],
);
