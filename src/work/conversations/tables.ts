import { boolean, integer, pgTable, text } from 'drizzle-orm/pg-core';
import type { ProjectSettings } from '../../core/config/schema.ts';
import type { Survey } from '../../core/projects/survey.ts';
import { MODES } from '../../engines/policy/types.ts';
import { TIER_CHOICES } from '../../engines/tiers.ts';
import type { Attachment } from '../../knowledge/attachments/files.ts';
import { exact, money, shownText } from '../../system/db/columns.ts';
import { jobs } from '../jobs/tables.ts';

/** What a job has from a conversation that began elsewhere: in a plain CLI, or in the job that it is a fork of. */
export interface Inherited {
  /** The CLI's copy of that conversation, until the job's agent has begun on it. */
  copy?: { engine: string; sessionId: string; hasBrief: boolean };
  /** Tells the copy's agent where it now works. */
  notice: string;
  /** What a new conversation is told in place of the copy. */
  handover: string[];
}

/** The agent of a task or a thread: who it is, what it may do, and how far its talk has come. */
export const conversations = pgTable('conversations', {
  id: text()
    .primaryKey()
    .references(() => jobs.id),
  brief: exact<string>().notNull(),
  attachments: exact<Attachment[]>().notNull(),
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
  overrides: exact<ProjectSettings>().notNull(),
  survey: exact<Survey>().notNull(),
  /** For a member: its name in the team, and the step that it is on. */
  seat: text(),
  stepId: text(),

  sessionId: shownText(),
  inherited: exact<Inherited>(),
  /** Messages for the agent's next run. */
  unsaid: exact<string[]>().notNull(),
  /** The agent's last words. */
  summary: shownText(),
  /** How often a failed check has gone back to the agent since a person last spoke. */
  fixRounds: integer().notNull().default(0),
  /** It has been shown the text of a job from outside, so what it files is from outside too. */
  hasReadOutside: boolean().notNull().default(false),
});
