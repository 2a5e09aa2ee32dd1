import { sql } from 'drizzle-orm';
import { boolean, index, pgTable, text } from 'drizzle-orm/pg-core';
import type { Exit } from '../../core/runs/protocol.ts';
import { exact, shownText } from '../../system/db/columns.ts';
import type { DiffSize } from '../../system/git/diff.ts';
import type { Crew } from '../jobs/crew.ts';
import { jobs } from '../jobs/tables.ts';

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
  /** On the first job of a merge train: all of its jobs, in order. Their checks run as this one's. */
  train?: string[];
  /** Something about it has stopped a train, so it is merged by itself. */
  isAlone?: boolean;
  /** While it lands with others: where their one fast-forward begins and ends. */
  together?: { from: string; to: string };
}

export interface Message {
  text: string;
  /** `commits` means that it was taken from the agent's own commits. */
  by: 'agent' | 'commits' | 'title' | 'person';
  /** The text as the project's hooks have accepted it, with whatever they added. */
  committed?: string;
  /** What the person has taken out of the job since the text was written. */
  dropped?: string[];
}

export interface Conflict {
  /** Null for the job's base. */
  jobId: string | null;
  /** That job's. */
  title?: string;
  /** Which base, in words, for a job that has several. */
  base?: string;
  files: string[];
}

/** A commit that was up for review, and the one that its diff starts from. */
export interface Reviewed {
  from: string;
  commit?: string;
}

/** Where a pull request lives that the job did not open. */
export interface Continued {
  /** The last commit of somebody else's that the job has taken in since it began. */
  takenIn?: string;
  hasPushed?: boolean;
  /** The checkout's remote for the repository that it is to be merged into. */
  remote: string;
  /** The repository that has its branch, as OWNER/NAME. Null if that has been deleted. */
  source: string | null;
  branch: string;
  whyNoPush?: string;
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
  checks: { name: string; state: 'passed' | 'failed' | 'pending' | 'stopped'; url: string | null }[];
  /** The commit that it ends in, if somebody else has pushed to it. */
  head?: string;
  continued?: Continued;
  /** The commit on the base, once it is merged. */
  mergedAs?: string;
  /** It is merged, and the local base does not have that yet. */
  isAwaited?: boolean;
  /** How often feedback has gone to the agent unasked. */
  rounds: number;
  /** The checks and comments that have been dealt with. */
  seen: string[];
}

/** What a job on the board has beside its conversation and its workspace: how it is planned, checked and landed. */
export const tasks = pgTable(
  'tasks',
  {
    id: text()
      .primaryKey()
      .references(() => jobs.id),
    /** The team or the workflow that does it, in place of one agent. */
    crew: exact<Crew>(),
    /** The address of the issue that it was imported from. */
    source: text(),
    /** The jobs that must land before it starts. */
    after: text().array().notNull().default([]),
    /** Shared by the jobs that compete on one brief. */
    bakeoff: text(),
    /** The folder of the project that it was started from, unless that is the top one. */
    folder: shownText(),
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
    /** What was cut short, and what hand-ins had to do to find its work. Every merge card shows them. */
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
  },
  (table) => [
    index('tasks_by_bakeoff').on(table.bakeoff),
    index('tasks_with_conflicts').on(table.id).where(sql`${table.conflicts} <> '[]'`),
    index('tasks_with_live_pulls').on(table.id).where(sql`${table.pull} ~ '"is(Open|Awaited)":true'`),
  ],
);
