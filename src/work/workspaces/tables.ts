import { sql } from 'drizzle-orm';
import { index, integer, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import type { Survey } from '../../core/projects/survey.ts';
import { projects } from '../../core/projects/tables.ts';
import { exact } from '../../system/db/columns.ts';
import type { CopiedChanges } from '../../system/git/uncommitted/copied-changes.ts';
import { jobs } from '../jobs/tables.ts';
import type { tasks } from '../tasks/tables.ts';

/** The fields of a task that each of its repositories has for itself, as they begin. */
export const BLANK_PART = {
  commit: null,
  checks: {},
  onRedBase: null,
  message: null,
  pullText: {},
  reviewed: null,
  pull: null,
  landing: null,
};

export type Part = Pick<typeof tasks.$inferSelect, keyof typeof BLANK_PART> & { survey: Survey };

/** The earlier work that a job continues. Its diff and its merge hold that too. */
export interface Beginning {
  /** What it is, as in "It continues the branch fix". */
  name: string;
  /** Where the job's branch starts. */
  commit: string;
  /** A commit of the files as the agent finds them. It is `commit` itself if none is uncommitted. */
  files: string;
  /** The latest commit of the base under `commit`. */
  fork: string;
  /** Set if it is a pull request, whose hooks are not trusted. Of a fork's, no code is. */
  pullFrom?: 'fork' | 'branch';
  /** A branch of the person's that was at `commit`. */
  branch?: string;
  /** The name that it has on a remote, if it is from there. */
  remoteBranch?: string;
  /** Whether `files` is a copy of changes that are still uncommitted where the base is checked out. */
  isCopy?: boolean;
  /** For a fork: the changes of that kind that its original began with. */
  copied?: CopiedChanges;
  /** The tree of the index, when `files` were read. */
  staged?: string;
  /** Whether the job is only there to check and land that work. */
  isAdopted?: boolean;
}

/** Where a task works, or a member that makes an attempt of its own. One that edits in place has no checkout. */
export const workspaces = pgTable(
  'workspaces',
  {
    id: text()
      .primaryKey()
      .references(() => jobs.id),
    host: text().notNull().default(THIS_MACHINE),
    port: integer(),
  },
  (table) => [index('workspaces_with_ports').on(table.port).where(sql`${table.port} is not null`)],
);

/** A workspace's worktree of one project's repository. */
export const checkouts = pgTable(
  'checkouts',
  {
    workspaceId: text()
      .notNull()
      .references(() => workspaces.id),
    projectId: text()
      .notNull()
      .references(() => projects.id),
    base: text().notNull(),
    branch: text().notNull(),
    worktree: text().notNull(),
    beginning: exact<Beginning>(),
    /** The job whose branch is its base, until that one has landed. */
    stackedOn: text(),
    /** The commit of the base that it starts from. Set before the branch is made: from then on, a branch of that name is the job's. */
    startCommit: text(),
    /** The later commits of its base that have come into its history. */
    baseCommits: text().array().notNull().default([]),
    /** For any repository but the job's own: what `tasks` and `conversations` hold for that one. */
    part: exact<Part>(),
    /** Commits that are on its base although the job is not done, since another repository's could not land. */
    landed: text().array().notNull().default([]),
    /** The job's own commit that the last of those was made of. It is among `baseCommits`, and no undo goes behind it. */
    landedWork: text(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.projectId] }),
    index('checkouts_stacked').on(table.stackedOn).where(sql`${table.stackedOn} is not null`),
  ],
);
