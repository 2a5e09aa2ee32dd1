import { bigserial, boolean, index, integer, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { exact, moment } from '../../system/db/columns.ts';

/** The steps of a workflow that have begun. How one is going is its members' state, until it is done. */
export const steps = pgTable(
  'steps',
  {
    jobId: text().notNull(),
    id: text().notNull(),
    memberIds: text().array().notNull(),
    /** Null until it is done. Then one for each attempt, which is null if that failed. */
    outputs: exact<(string | null)[]>(),
    /** Of isolated attempts: the index of the chosen one, and whether its files are in the job's worktree yet. */
    pick: integer(),
    isAdopted: boolean().notNull().default(false),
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
    createdAt: moment().notNull().defaultNow(),
  },
  (table) => [index('messages_by_job').on(table.jobId, table.number)],
);
export type Message = typeof messages.$inferSelect;
