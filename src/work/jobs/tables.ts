import { sql } from 'drizzle-orm';
import { bigserial, boolean, index, integer, numeric, pgTable, text } from 'drizzle-orm/pg-core';
import type { ProjectSettings } from '../../core/config/schema.ts';
import type { Survey } from '../../core/projects/survey.ts';
import { projects } from '../../core/projects/tables.ts';
import type { Exit } from '../../core/runs/protocol.ts';
import { MODES } from '../../engines/policy/types.ts';
import { TIER_CHOICES } from '../../engines/tiers.ts';
import type { Attachment } from '../../knowledge/attachments/files.ts';
import { exact, moment, money, shownText } from '../../system/db/columns.ts';
import type { DiffSize } from '../../system/git/diff.ts';
import { PRIORITIES } from '../board/priorities.ts';
import type { Crew } from './crew.ts';
import { KINDS, ORIGINS } from './kinds.ts';
import { JOB_STATES } from './states.ts';
import type { Status, StatusKind } from './status.ts';

export interface CheckResult {
  command: string;
  passed: boolean;
  summary: string;
  /** The end of what a failed check printed. */
  output?: string;
}

/** What the present stage, the hand-in or the merge, has found out so far. */
export interface Checks {
  /** The commit of the base that the hand-in checks against. */
  base?: string;
  results?: Record<string, Exit>;
}

export interface Message {
  text: string;
  /** `commits` means that it was taken from the agent's own commits. */
  by: 'agent' | 'commits' | 'title' | 'person';
  /** The text as the project's hooks have accepted it, with whatever they added. */
  committed?: string;
}

export interface Conflict {
  /** Null for the job's base. */
  jobId: string | null;
  files: string[];
}

/** A commit that was up for review, and the one that its diff starts from. */
export interface Reviewed {
  from: string;
  commit?: string;
}

export interface Pull {
  /** As OWNER/NAME. */
  repository: string;
  number: number;
  url: string;
  isOpen: boolean;
  /** The commit that it has, and the one that its diff starts from. */
  pushed: string;
  from: string;
  checks: { name: string; state: 'passed' | 'failed' | 'pending'; url: string | null }[];
  /** The commit that it ends in, if somebody else has pushed to it. */
  head?: string;
  /** It is merged, and the local base does not have that yet. */
  isAwaited?: boolean;
  /** How often feedback has gone to the agent unasked. */
  rounds: number;
  /** The checks and comments that have been dealt with. */
  seen: string[];
}

export const jobs = pgTable(
  'jobs',
  {
    id: text().primaryKey(),
    /** In order of creation. */
    number: bigserial({ mode: 'number' }).notNull(),
    /** Its place in the queue and on the board, once the person has moved it. Until then, that is its number. */
    position: numeric(),
    priority: text({ enum: PRIORITIES }).notNull().default('normal'),
    projectId: text()
      .notNull()
      .references(() => projects.id),
    kind: text({ enum: KINDS }).notNull().default('job'),
    origin: text({ enum: ORIGINS }).notNull().default('person'),
    /** It has been shown the text of a job from outside, so what it files is from outside too. */
    hasReadOutside: boolean().notNull().default(false),
    /** For a mention, a preview, a member or a revert: the job that it is about. */
    parentId: text(),
    /** The team or the workflow that does it, in place of one agent. */
    crew: exact<Crew>(),
    /** For a member: its name in the team, and the step that it is on. */
    seat: text(),
    stepId: text(),
    /** The address of the issue that it was imported from. */
    source: text(),
    /** The jobs that must land before it starts. */
    after: text().array().notNull().default([]),
    /** Shared by the jobs that compete on one brief. */
    bakeoff: text(),
    title: shownText().notNull(),
    brief: exact<string>().notNull(),
    state: text({ enum: JOB_STATES }).notNull(),
    status: exact<Status>(),
    /** These two follow `status`, so that lists and searches need not read it. */
    statusKind: text().$type<StatusKind>(),
    reason: shownText(),
    /** Goes up with every move, so that a slow step can tell that it was overtaken. */
    version: integer().notNull().default(0),

    agent: text(),
    skills: text().array().notNull().default([]),
    engine: text().notNull(),
    model: shownText(),
    /** Null if it names a model, or leaves that to the CLI. */
    tier: text({ enum: TIER_CHOICES }),
    /** Null leaves it to the config. */
    budgetUsd: money(),
    mode: text({ enum: MODES }).notNull(),
    /** True until the person has approved a plan. Meanwhile its agent can only read. */
    isPlanning: boolean().notNull().default(false),
    isUnattended: boolean().notNull().default(false),
    /** How long a request waits before it is refused. Null is for ever. */
    askSeconds: integer(),
    attachments: exact<Attachment[]>().notNull(),
    overrides: exact<ProjectSettings>().notNull(),
    survey: exact<Survey>().notNull(),

    /** These three are null in a project that is edited in place. */
    base: text(),
    branch: text(),
    worktree: text(),
    /** Set before the branch is made: from then on, a branch of that name is the job's. */
    startCommit: text(),
    /** The later commits of its base that have come into its history. */
    baseCommits: text().array().notNull().default([]),
    /** The folder of the project that it was started from, unless that is the top one. */
    folder: shownText(),
    port: integer(),

    /** The run whose end decides what happens next. */
    runId: text(),
    sessionId: shownText(),
    /** Messages for the agent's next run. */
    unsaid: exact<string[]>().notNull(),
    /** The agent's last words. */
    summary: shownText(),
    /** How often a failed check has gone back to the agent since a person last spoke. */
    fixRounds: integer().notNull().default(0),
    /** What the person chose when the check failed on the base too: to have its agent mend that, or to go on all the same. */
    onRedBase: text({ enum: ['fix', 'waive'] }),
    /** Where `retry` takes it up. */
    retryFrom: text({ enum: ['work', 'check'] })
      .notNull()
      .default('work'),

    /** The work that is being checked, reviewed or merged. */
    commit: text(),
    check: exact<CheckResult>(),
    checks: exact<Checks>().notNull().default(sql`'{}'`),
    /** What hand-ins had to do to find its work. Every merge card shows them. */
    notes: exact<string[]>().notNull().default(sql`'[]'`),
    /** Of the commit that lands. */
    message: exact<Message>(),
    /** Its pull request's title, an empty line and the description, once somebody has written them. */
    pullText: exact<{ text?: string; isDraft?: boolean }>().notNull().default(sql`'{}'`),
    /** Of the work as it was last handed in. */
    diffSize: exact<DiffSize>(),
    /** What the merge decision rests on, with the tree of the worktree's files, and the other commit that was reviewed before. */
    reviewed: exact<Reviewed & { files: string; earlier?: Reviewed; base?: string }>(),
    /** Its work is not as an agent handed it in, so `merge_on_done` does not apply. */
    needsReview: boolean().notNull().default(false),
    /** What the radar last saw. */
    conflicts: exact<Conflict[]>().notNull().default(sql`'[]'`),
    /** How its last approval is to be carried out. */
    landsBy: text({ enum: ['merge', 'pr'] })
      .notNull()
      .default('merge'),
    pull: exact<Pull>(),
    /** The commit for the base, stored before the base moves. */
    landing: text(),
    isDiscarded: boolean().notNull().default(false),
    /** What became of its worktree, once that is no longer needed. */
    cleanup: text({ enum: ['due', 'removed', 'kept'] }),

    createdAt: moment().notNull().defaultNow(),
    movedAt: moment().notNull().defaultNow(),
  },
  (table) => [
    index('jobs_by_project').on(table.projectId, table.number),
    index('jobs_by_bakeoff').on(table.bakeoff),
    index('jobs_by_parent').on(table.parentId),
    index('jobs_by_state').on(table.state),
    index('jobs_by_move').on(table.kind, table.movedAt),
    index('jobs_by_project_and_move').on(table.projectId, table.kind, table.movedAt),
    index('jobs_to_clean').on(table.id).where(sql`${table.cleanup} = 'due'`),
    index('jobs_with_ports').on(table.port).where(sql`${table.port} is not null and ${table.state} <> 'done'`),
    index('jobs_with_conflicts').on(table.id).where(sql`${table.conflicts} <> '[]'`),
    index('jobs_with_live_pulls').on(table.id).where(sql`${table.pull} ~ '"is(Open|Awaited)":true'`),
  ],
);

/** How many jobs each project's board has ever had. A trigger on `jobs` keeps it. */
export const cardCounts = pgTable('card_counts', { projectId: text().primaryKey(), count: integer().notNull() });

/**
 * Narrows a search of the jobs that have ended, which only ever grow in number. A trigger on `jobs` keeps it.
 * pg_trgm would do the same, but some builds of Postgres lack it, and a backup must load into any.
 */
export const jobTrigrams = pgTable(
  'job_trigrams',
  { jobId: text().primaryKey(), trigrams: integer().array().notNull() },
  (table) => [index('jobs_by_trigram').using('gin', table.trigrams).with({ fastupdate: false })],
);

/** A job without its brief, which can be megabytes and is seldom needed. */
export type Job = Omit<typeof jobs.$inferSelect, 'brief'>;

export const comments = pgTable(
  'comments',
  {
    id: text().primaryKey(),
    jobId: text().notNull(),
    author: shownText().notNull(),
    by: text({ enum: ['person', 'agent', 'muxcrew'] }).notNull(),
    text: exact<string>().notNull(),
    /** Whether the agents that it mentions have yet to be started. */
    isDue: boolean().notNull().default(false),
    createdAt: moment().notNull().default(sql`clock_timestamp()`),
  },
  (table) => [index('comments_by_job').on(table.jobId), index('due_comments').on(table.id).where(sql`${table.isDue}`)],
);

export type Comment = typeof comments.$inferSelect;

/** Comments on a diff that have not been sent yet. Every surface adds to the same review. */
export const lineComments = pgTable(
  'line_comments',
  {
    id: text().primaryKey(),
    jobId: text().notNull(),
    path: text().notNull(),
    line: integer().notNull(),
    /** Whether `line` counts in the file as it was before the job. */
    isOld: boolean().notNull(),
    /** The line as it read then, since its number may have changed by the time that the agent looks. */
    code: exact<string>().notNull(),
    text: exact<string>().notNull(),
    createdAt: moment().notNull().default(sql`clock_timestamp()`),
  },
  (table) => [index('line_comments_by_job').on(table.jobId)],
);
