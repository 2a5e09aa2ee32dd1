import { sql } from 'drizzle-orm';
import { bigint, bigserial, boolean, index, numeric, pgTable, smallint, text } from 'drizzle-orm/pg-core';
import { TIERS } from '../../engines/tiers.ts';
import { exact, moment, money, shownText } from '../../system/db/columns.ts';
import type { CommandBody, Exit } from './protocol.ts';

/** A `starting` run has been admitted, and its runner has not spoken yet. */
export const RUN_STATES = ['queued', 'starting', 'running', 'waiting', 'ended'] as const;

/** Every agent, set-up and check. These rows are the queue. */
export const runs = pgTable(
  'runs',
  {
    id: text().primaryKey(),
    jobId: text().notNull(),
    /** For the run of a crew's member: the job that it works for. */
    ownerId: text(),
    purpose: text().notNull(),
    /** Whatever its purpose needs to prepare it. */
    input: exact<unknown>().notNull(),
    /** Null for a run without an agent, which takes no slot. */
    engine: text(),
    /** Where it runs, once it has been placed. Null for this machine. */
    machine: text(),
    /** It was ended while its machine was away, and what it spent meanwhile has yet to be read. */
    isLeftBehind: boolean().notNull().default(false),
    state: text({ enum: RUN_STATES }).notNull().default('queued'),
    /** Higher goes first. Among equals, the lower position does. */
    priority: smallint().notNull().default(0),
    position: numeric().notNull(),
    /** What its spend is filed under. */
    projectId: text(),
    feature: text(),
    agent: shownText(),
    /** With neither a model nor a tier, the CLI's own default runs. A tier's model is filled in at the launch. */
    model: shownText(),
    tier: text({ enum: TIERS }),
    /** Why it has that tier. */
    tierRule: text(),
    /** What its runner was last told that it may spend in all. */
    budgetUsd: money(),
    /** Why a gate keeps it in the queue. */
    hold: shownText(),
    /** The subject of a decision that must be answered before it may start. */
    heldFor: text(),
    /** What it waits for a person to do, other than answer a request. */
    pause: shownText(),
    /** Digests of the reference material that it was given. */
    given: text().array().notNull().default([]),
    tokenDigest: text(),
    journalOffset: bigint({ mode: 'number' }).notNull().default(0),
    sessionId: shownText(),
    exit: exact<Exit>(),
    createdAt: moment().notNull().default(sql`clock_timestamp()`),
    stopRequestedAt: moment(),
    endedAt: moment(),
  },
  (table) => [
    index('unended_runs').on(table.position).where(sql`${table.state} <> 'ended'`),
    index('runs_left_behind').on(table.machine).where(sql`${table.isLeftBehind}`),
    index('runs_by_job').on(table.jobId),
    index('runs_by_owner').on(table.ownerId).where(sql`${table.ownerId} is not null`),
  ],
);

/** What a runner is told. A command is written to its inbox again and again until the journal says it was applied. */
export const commands = pgTable(
  'commands',
  {
    id: bigserial({ mode: 'number' }).primaryKey(),
    runId: text()
      .notNull()
      .references(() => runs.id),
    body: exact<CommandBody>().notNull(),
    isApplied: boolean().notNull().default(false),
  },
  (table) => [index('unapplied_commands').on(table.runId).where(sql`not ${table.isApplied}`)],
);

export type Run = typeof runs.$inferSelect;
